import { isInside, type PluginHost, plural, topics, unifiedDiff } from "clai";
import { paced } from "clai/unstable";
import type { Checkpoints } from "./checkpoints.ts";
import { textsOf } from "./count.ts";
import { displayName } from "./names.ts";
import { renamesIn } from "./version.ts";

const MAX_DIFF_LINES = 3000;

/** `/diff`: what the session changed, in all or under one path. */
export async function showDiff(host: PluginHost, checkpoints: Checkpoints, path: string): Promise<void> {
  const { ui, roots } = host;
  const all = await checkpoints.sessionChanges();
  const renames = renamesIn(all);
  const place = path ? roots.real(path) : "/";
  // Either name of a renamed file stands for both.
  const changes = all.filter((change) =>
    [change.path, change.from, renames.get(change.path)?.path].some((name) => name && isInside(name, place)),
  );
  if (changes.length === 0) return ui.print(`This session has changed ${path ? `nothing in ${path}` : "no file"}.`);

  const byPath = new Map(all.map((change) => [change.path, change]));
  const shown = changes.filter((change) => !renames.has(change.path));
  let room = shown.length === 1 ? Infinity : MAX_DIFF_LINES;
  let skipped = 0;
  for await (const change of paced(shown.toReversed())) {
    const origin = renames.get(change.from ?? "") === change ? byPath.get(change.from ?? "") : undefined;
    const { added, removed } = (origin && change.edited) ?? change;
    // The table says all that there is to say of a plain rename.
    if (origin && added + removed === 0) continue;
    room -= added + removed;
    if (room < 0) skipped++;
    const old = origin ?? change;
    const texts = room < 0 ? undefined : textsOf(checkpoints.store, old.before, change.after);
    if (!texts) continue;
    const diff = [
      `--- ${old.before ? `a/${displayName(host, old.path)}` : "/dev/null"}`,
      `+++ ${change.after ? `b/${displayName(host, change.path)}` : "/dev/null"}`,
      await unifiedDiff(...texts),
    ].join("\n");
    ui.show(topics.diffs, { path: change.path, diff }, { source: diff });
  }
  if (skipped > 0) ui.print(`Left out for their length: ${plural(skipped, "file")}. /diff PATH shows one.`);
  await checkpoints.showTable(changes);
}
