import { statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import {
  didYouMean,
  fingerprint,
  formatCount,
  openPassageIndex,
  type Passage,
  type PluginHost,
  readTextFile,
  ripgrepPath,
  type ToolCall,
} from "clai";

const NOTE = /\.(md|mdx|markdown|txt|org|rst|adoc)$/i;
/** More than are shown, since the gate may withhold some. */
const CANDIDATES = 24;

/** A folder of notes. Nothing is written to it: the index is in clai's cache. */
export class Vault {
  readonly folder: string;

  constructor(
    private readonly host: PluginHost,
    dir: string,
  ) {
    this.folder = host.roots.real(dir);
    if (!statSync(this.folder, { throwIfNoEntry: false })?.isDirectory()) {
      throw new Error(`${this.folder} is not a folder. Name one with --vault DIR, or /set vault.dir DIR.`);
    }
  }

  async search(query: string, call: ToolCall): Promise<Passage[]> {
    const index = await openPassageIndex(join(this.host.paths.cache, "vault", fingerprint(this.folder)));
    try {
      await index.update(await this.notes(call.signal), {
        signal: call.signal,
        progress: (done, total) => call.progress(`Indexing: ${formatCount(done)} of ${formatCount(total)} notes`),
      });
      return index.search(query, CANDIDATES);
    } finally {
      index.close();
    }
  }

  /** The note that a path, a citation or a link names. It is picked from the listing, so it cannot lie outside. */
  async find(name: string, signal: AbortSignal): Promise<string> {
    const notes = await this.notes(signal);
    const path = resolve(this.folder, name.replace(/:\d+(-\d+)?$/, ""));
    if (notes.includes(path)) return path;
    const stem = (text: string) => `/${text.replace(NOTE, "").normalize().toLowerCase()}`;
    const link = stem(name.replace(/^\[\[|\]\]$/g, "").replace(/[#|].*/, ""));
    const [only, ...others] = notes.filter((note) => stem(this.cite(note)).endsWith(link));
    const cited = (paths: string[]) => paths.map((note) => this.cite(note));
    if (!only) throw new Error(`The vault has no note ${name}.${didYouMean(name, cited(notes))}`);
    if (others.length > 0)
      throw new Error(
        `${name} could be ${cited([only, ...others])
          .sort()
          .join(" or ")}.`,
      );
    return only;
  }

  read(path: string): string {
    const text = readTextFile(path);
    if (text === undefined) throw new Error(`${this.cite(path)} is gone.`);
    return text.trimEnd();
  }

  cite(path: string): string {
    return relative(this.folder, path);
  }

  /** Without links, and without hidden files such as an editor's settings and its trash. */
  private async notes(signal: AbortSignal): Promise<string[]> {
    const args = ["--no-config", "--no-ignore-vcs", "--no-ignore-parent", "--files", "--null", "--", this.folder];
    const { stdout, stderr } = await this.host.spawn(ripgrepPath(), args, { signal }).output();
    signal.throwIfAborted();
    if (stderr && !stdout) throw new Error(`Cannot list the notes. ${stderr}`);
    return stdout.split("\0").filter((path) => NOTE.test(path));
  }
}
