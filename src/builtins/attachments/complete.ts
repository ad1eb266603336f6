import { readdir } from "node:fs/promises";
import { setImmediate as nextTick } from "node:timers/promises";
import type { Completion, PluginHost } from "clai";
import { FileIndex } from "./file-index.ts";

const OFFERED = 30;
/** Such a path is spelt out folder by folder, not searched for. */
const SPELT_OUT = /^(\/|~\/|\.\.?\/)/;

/** What follows `@`: the entries of the folder typed so far, then fuzzy matches from all the open folders. */
export class PathCompleter {
  private readonly index: FileIndex;
  private requests = 0;

  constructor(private readonly host: PluginHost) {
    this.index = new FileIndex(host);
  }

  async complete(typed: string): Promise<Completion[]> {
    // A bare `@` starts the listing, which is then ready for the first letter.
    if (!typed) this.index.refresh();
    // Of keys that arrive together, only the last is worth a search.
    const request = ++this.requests;
    await nextTick();
    if (request !== this.requests) return [];
    const entries = await this.entries(typed);
    const searches = typed && !SPELT_OUT.test(typed) && !(typed.endsWith("/") && entries.length > 0);
    const paths = new Set([...entries, ...(searches ? await this.index.search(typed, OFFERED) : [])]);
    return [...paths].slice(0, OFFERED).map((path) => ({ text: referenceTo(path), label: path }));
  }

  private async entries(typed: string): Promise<string[]> {
    const folder = typed.slice(0, typed.lastIndexOf("/") + 1);
    const start = typed.slice(folder.length).toLowerCase();
    try {
      const entries = await readdir(this.host.roots.resolve(folder || ".", "read"), { withFileTypes: true });
      return entries
        .filter(({ name }) => name.toLowerCase().startsWith(start) && (start || !name.startsWith(".")))
        .map((entry) => folder + entry.name + (entry.isDirectory() ? "/" : ""))
        .sort();
    } catch {
      // No such folder, or not an open one.
      return [];
    }
  }
}

/** A folder gets no closing quote or space, so that typing goes on inside it. */
function referenceTo(path: string): string {
  const quote = /\s/.test(path) ? '"' : "";
  return `@${quote}${path}${path.endsWith("/") ? "" : `${quote} `}`;
}
