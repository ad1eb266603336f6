import { join } from "node:path";
import { createInterface } from "node:readline";
import { setImmediate as nextTurn } from "node:timers/promises";
import { fingerprint, messageOf, openPassageIndex, type PluginHost } from "clai";
import { listFiles } from "./files.ts";
import type { Report, Request } from "./protocol.ts";
import { Watcher } from "./watcher.ts";

/** More than are shown, since the gate may withhold some. */
const CANDIDATES = 24;
/** Watching misses some changes, as in a folder that was empty. A turn that starts this long after a scan scans again. */
const TRUST_WATCHER_MS = 10_000;

/** `clai code-search-index ROOT…`: keeps the index of the roots and answers requests, until stdin ends. */
export async function serve(host: PluginHost, roots: readonly string[]): Promise<number> {
  const index = await openPassageIndex(join(host.paths.cache, "code-search", fingerprint(roots.join("\0"))));
  const watcher = new Watcher(roots);
  const report = (line: Report) => void process.stdout.write(`${JSON.stringify(line)}\n`);
  let scannedAt = 0;

  const scanIfChanged = async () => {
    // Changes made before the request are among the events that the loop has yet to deliver.
    await nextTurn();
    if (!watcher.changed) return;
    watcher.changed = false;
    let files = await listFiles(host, roots);
    // A file may have come between the listing of a new folder and the start of its watch.
    if (watcher.follow(files)) files = await listFiles(host, roots);
    await index.update(files, { progress: (done, total) => report({ kind: "progress", done, total }) });
    scannedAt = performance.now();
  };

  for await (const line of createInterface({ input: process.stdin })) {
    const request: Request = JSON.parse(line);
    try {
      if (request.kind === "catch_up") {
        watcher.changed ||= request.changed || performance.now() - scannedAt > TRUST_WATCHER_MS;
      }
      await scanIfChanged();
      if (request.kind === "search") {
        report({ kind: "found", id: request.id, passages: index.search(request.query, CANDIDATES) });
      }
    } catch (error) {
      watcher.changed = true;
      if (request.kind === "search") report({ kind: "failed", id: request.id, message: messageOf(error) });
    }
  }
  watcher.close();
  index.close();
  return 0;
}
