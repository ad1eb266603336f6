import { type Dirent, existsSync, readdirSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { ancestors, type PluginHost } from "clai";
import type { SimpleCommand } from "./bash/script.ts";
import type { Word } from "./bash/word.ts";

const MAX_FOLDERS = 16;
/** How many entries a pattern or a search may reach before a question is cheaper than a look. */
const MAX_ENTRIES = 5000;

/** Where the words of a command line may lead. Any `cd` may or may not have happened, so every folder counts. */
export class Places {
  /** False once the line may have gone to a folder that cannot be told. */
  known = true;
  private folders: string[];

  constructor(
    private readonly host: PluginHost,
    cwd: string,
  ) {
    this.folders = [cwd];
  }

  follow({ words: [program, target, ...rest] }: SimpleCommand): void {
    if (!/^(cd|pushd|popd)$/.test(program?.value ?? "")) return;
    const searched = this.host.env.CDPATH && !/^(\/|~|\.\.?(\/|$))/.test(target?.value ?? "");
    if (target?.kind !== "literal" || /^[-+]/.test(target.value) || rest.length > 0 || searched) {
      this.known = false;
      return;
    }
    const path = this.spelt(target);
    // Bash folds `link/..` away, and follows the link only when that leads nowhere.
    const reached = this.folders.flatMap((folder) => [resolve(folder, path), this.real(folder, path)]);
    const folders = [...new Set([...this.folders, ...reached])];
    if (folders.length > MAX_FOLDERS) this.known = false;
    else this.folders = folders;
  }

  /** The real paths that a word may stand for. Undefined when they cannot be told. */
  of(word: Word): string[] | undefined {
    if (word.kind !== "literal" && word.kind !== "glob") return undefined;
    const path = this.spelt(word);
    const found: string[] = [];
    for (const folder of this.folders) {
      const matches = word.kind === "glob" ? expand(folder, path) : [];
      // A file's name would be taken for an option.
      if (!matches || matches.some((match) => /^[-!(]/.test(match))) return undefined;
      found.push(...[path, ...matches].map((match) => this.real(folder, match)));
    }
    return [...new Set(found)];
  }

  /** Whether git might take a plain folder for a repository, and run what its `config` names. */
  mayHoldBareRepository(): boolean {
    return this.folders.some((folder) => {
      const above = ancestors(this.real(folder, "."));
      const top = above.findIndex((candidate) => existsSync(join(candidate, ".git")));
      return above.slice(0, top < 0 ? undefined : top).some((candidate) => existsSync(join(candidate, "HEAD")));
    });
  }

  private spelt({ value, home }: Word): string {
    return home ? this.host.paths.home + value.slice(1) : value;
  }

  private real(folder: string, path: string): string {
    const named = resolve(folder, path);
    // These lead elsewhere for the command than they do for clai.
    if (/^\/(proc|dev)\/(?!shm\/)/.test(named)) return named;
    try {
      return this.host.roots.real(isAbsolute(path) ? path : `${folder}/${path}`);
    } catch {
      // Too long for a name, a loop of links or a closed folder: the command cannot open it either.
      return named;
    }
  }
}

/** The files under a folder, with no link followed. Undefined when there are too many. */
export function filesUnder(top: string): string[] | undefined {
  const [folders, files]: [string[], string[]] = [[top], []];
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) (entry.isDirectory() ? folders : files).push(join(folder, entry.name));
    if (folders.length + files.length > MAX_ENTRIES) return undefined;
  }
  return files;
}

/** At least the paths that bash would put in a pattern's place, whatever its version and locale. */
function expand(folder: string, pattern: string): string[] | undefined {
  let matches = [""];
  for (const segment of pattern.split("/")) {
    const pieces = segment.split(/[*?]+/).map((piece) => piece.replace(/[^\w]/g, "\\$&"));
    if (pieces.length > 4) return undefined;
    const fits = new RegExp(`^${segment.startsWith(".") ? "" : "(?!\\.)"}${pieces.join(".*")}$`, "s");
    matches = matches.flatMap((start) => {
      if (pieces.length === 1) return `${start}${segment}/`;
      const names = entriesOf(isAbsolute(start) ? start : `${folder}/${start}`).map(({ name }) => name);
      return [".", "..", ...names].filter((name) => fits.test(name)).map((name) => `${start}${name}/`);
    });
    if (matches.length > MAX_ENTRIES) return undefined;
  }
  return matches.map((match) => match.slice(0, -1));
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
