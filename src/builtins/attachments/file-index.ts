import { createInterface } from "node:readline";
import { type PluginHost, RIPGREP_FLAGS, ripgrepPath } from "clai";
import fuzzysort from "fuzzysort";

const MAX_FILES = 300_000;
const TIME_LIMIT_MS = 10_000;
const FRESH_MS = 10_000;
/** Scoring is what costs, so only this many of each sort of match are scored. */
const SHORTLIST = 300;

interface Entry {
  readonly path: string;
  readonly lower: string;
  /** Where the last name begins. */
  readonly name: number;
}

/** The files and folders that git would see, listed on first use and again when they may have changed. */
export class FileIndex {
  private entries: Promise<readonly Entry[]> | undefined;
  private listedAt = -Infinity;

  constructor(private readonly host: PluginHost) {
    host.on("turn_end", () => {
      this.listedAt = -Infinity;
    });
  }

  /** Searches use the old listing until the new one is whole. */
  refresh(): void {
    if (performance.now() - this.listedAt < FRESH_MS) return;
    this.listedAt = performance.now();
    const listing = this.list().catch((error) => {
      this.host.log(error);
      return [];
    });
    this.entries ??= listing;
    void listing.then(() => {
      this.entries = listing;
    });
  }

  async search(typed: string, limit: number): Promise<string[]> {
    this.refresh();
    const query = typed.toLowerCase();
    const letters = [...query.replaceAll(" ", "")];
    const shortlists: string[][] = [[], [], [], []];
    for (const { path, lower, name } of (await this.entries) ?? []) {
      if (!holdsInOrder(lower, letters, 0)) continue;
      const sort = lower.includes(query, name)
        ? 0
        : lower.includes(query)
          ? 1
          : holdsInOrder(lower, letters, name)
            ? 2
            : 3;
      const shortlist = shortlists[sort] ?? [];
      if (shortlist.length < SHORTLIST) shortlist.push(path);
      else if (sort === 0) break;
    }
    // Targets that are not prepared would stay in fuzzysort's own cache for good.
    const targets = shortlists.flat().map((path) => fuzzysort.prepare(path));
    return fuzzysort.go(typed, targets, { limit, threshold: 0 }).map(({ target }) => target);
  }

  /** Shortest first, since those score best. */
  private async list(): Promise<Entry[]> {
    const { roots } = this.host;
    const folders = roots.all.map((root) => roots.display(root));
    const child = this.host.spawn(ripgrepPath(), [...RIPGREP_FLAGS, "--no-messages", "--files", "--", ...folders], {
      signal: AbortSignal.timeout(TIME_LIMIT_MS),
    });
    child.stderr.resume();
    const seen = new Set<string>();
    const byLength: Entry[][] = [];
    const add = (path: string) => {
      if (!path || seen.has(path)) return;
      const name = path.lastIndexOf("/", path.length - 2) + 1;
      seen.add(path);
      const sameLength = byLength[path.length] ?? [];
      byLength[path.length] = sameLength;
      sameLength.push({ path, lower: path.toLowerCase(), name });
      if (name > 1) add(path.slice(0, name));
    };
    const lines = createInterface({ input: child.stdout }).on("line", (line) => {
      if (seen.size < MAX_FILES) add(line.startsWith("./") ? line.slice(2) : line);
      else child.kill("SIGTERM");
    });
    await Promise.all([new Promise((resolve) => lines.once("close", resolve)), child.exited]);
    return byLength.flat();
  }
}

function holdsInOrder(text: string, letters: readonly string[], from: number): boolean {
  let next = from;
  for (const letter of letters) {
    next = text.indexOf(letter, next) + 1;
    if (next === 0) return false;
  }
  return true;
}
