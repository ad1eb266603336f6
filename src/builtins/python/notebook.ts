import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { messageOf, type PluginHost, topics, writeFileSafely } from "clai";
import type { Output } from "./outputs.ts";

const METADATA = {
  kernelspec: { name: "python3", display_name: "Python 3", language: "python" },
  language_info: { name: "python" },
};

/** The log of cells, as a file that Jupyter opens. */
export class Notebook {
  readonly file: string;
  private readonly cells: string[] = [];
  private warned = false;

  constructor(private readonly host: PluginHost) {
    const time = new Date().toISOString().slice(0, 19).replaceAll(":", "-");
    this.file = join(host.dataDir, `${time}-${randomUUID().slice(0, 4)}.ipynb`);
  }

  log(author: "user" | "agent", source: string, outputs: readonly Output[], count: number | null): void {
    const cell = { id: randomUUID(), cell_type: "code", metadata: { tags: [author] }, execution_count: count };
    this.cells.push(JSON.stringify({ ...cell, source, outputs }));
    const head = `"nbformat":4,"nbformat_minor":5,"metadata":${JSON.stringify(METADATA)}`;
    try {
      writeFileSafely(this.file, `{${head},"cells":[\n${this.cells.join(",\n")}\n]}\n`, 0o600);
    } catch (error) {
      if (!this.warned)
        this.host.emit(topics.problems, {
          level: "warning",
          message: `The notebook was not saved: ${messageOf(error)}`,
        });
      this.warned = true;
    }
  }
}
