import { createInterface } from "node:readline";
import { type Child, messageOf, oneLine, type Passage, type PluginHost, unlessAborted } from "clai";
import type { Report, Request } from "./protocol.ts";

interface Worker {
  readonly roots: string;
  readonly child: Child;
  /** The searches under way, by id. */
  readonly listeners: Map<number, (report: Report) => void>;
}

/** The shell's end of the process that holds the index. That starts at the first search. */
export class Indexer {
  private worker: Worker | undefined;
  private count = 0;

  constructor(private readonly host: PluginHost) {}

  search(query: string, signal: AbortSignal, progress: (done: number, total: number) => void): Promise<Passage[]> {
    const { listeners } = this.running();
    const id = ++this.count;
    const answer = new Promise<Passage[]>((resolve, reject) => {
      listeners.set(id, (report) => {
        if (report.kind === "progress") progress(report.done, report.total);
        else if (report.id === id && report.kind === "found") resolve(report.passages);
        else if (report.id === id && report.kind === "failed") reject(new Error(report.message));
      });
    });
    this.send({ kind: "search", id, query });
    return unlessAborted(answer, signal).finally(() => listeners.delete(id));
  }

  /** `changed` says that files may have been written a moment ago. */
  catchUp(changed: boolean): void {
    this.send({ kind: "catch_up", changed });
  }

  private send(request: Request): void {
    this.worker?.child.stdin?.write(`${JSON.stringify(request)}\n`);
  }

  private running(): Worker {
    const { host } = this;
    const roots = JSON.stringify(host.roots.all);
    if (this.worker?.roots === roots) return this.worker;
    // It answers what it was asked, and ends.
    this.worker?.child.stdin?.end();
    const [node, ...args] = host.claiCommand;
    const child = host.spawn(node, [...args, "code-search-index", ...host.roots.all], { stdin: true });
    this.worker = { roots, child, listeners: new Map() };
    void this.listen(this.worker);
    return this.worker;
  }

  private async listen(worker: Worker): Promise<void> {
    const { child, listeners } = worker;
    let complaint = "";
    child.stdin?.on("error", () => {});
    child.stderr.on("data", (data) => {
      complaint = (complaint + data).slice(-1000);
    });
    try {
      for await (const line of createInterface({ input: child.stdout })) {
        for (const listener of listeners.values()) listener(JSON.parse(line));
      }
      await child.exited;
    } catch (error) {
      complaint = messageOf(error);
      await child.stop();
    }
    if (this.worker === worker) this.worker = undefined;
    const message = `The indexer stopped, and starts again at the next search. ${oneLine(complaint, 1000)}`;
    for (const [id, listener] of listeners) listener({ kind: "failed", id, message });
  }
}
