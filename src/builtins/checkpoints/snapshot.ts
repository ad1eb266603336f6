import { basename, join, relative } from "node:path";
import { isInside } from "clai";
import type { Baseline, Entry, Status } from "./baseline.ts";
import { type Store, statOf } from "./store.ts";
import { type Change, same, type Version } from "./version.ts";

/** While less than this differs from the baseline, copying it is quicker than making a new commit. */
const DRIFT = { files: 150, bytes: 16 * 1024 * 1024 };
const MAX_NESTING = 5;

/** A folder at one moment: the baseline's commit, and the few files that differed from it. */
export class Snapshot {
  private constructor(
    private readonly baseline: Baseline,
    private readonly store: Store,
    private readonly commit: string,
    private readonly differing: ReadonlyMap<string, Version>,
    private readonly takenAt: number,
  ) {}

  static async take(baseline: Baseline, store: Store): Promise<Snapshot> {
    const takenAt = Date.now();
    await baseline.open();
    let status = await baseline.status();
    for (let depth = 0; depth < MAX_NESTING && status.repositories.length > 0; depth++) {
      await baseline.enter(status.repositories);
      status = await baseline.status();
    }
    if (!status.commit || hasDrifted(baseline, status)) {
      // Another clai may hold the lock. With a commit to go by, that only makes this snapshot slower.
      await baseline.absorb([...status.paths.keys()]).catch((error) => {
        if (!status.commit || !String(error).includes("index.lock")) throw error;
      });
      status = await baseline.status();
    }
    if (!status.commit) throw new Error("git made no commit");
    const capture = (path: string) => [path, store.capture(join(baseline.root, path), baseline.maxBytes)] as const;
    return new Snapshot(baseline, store, status.commit, new Map([...status.paths.keys()].map(capture)), takenAt);
  }

  /** What has changed since, and the repositories that are new. */
  async compare(): Promise<{ changes: Change[]; repositories: string[] }> {
    const { baseline, store, differing } = this;
    const status = await baseline.status();
    const moved =
      status.commit && status.commit !== this.commit ? await baseline.between(this.commit, status.commit) : [];
    const committed = new Map([...status.paths, ...moved].filter(([path]) => !differing.has(path)));
    const blobs = await baseline.git.blobs([...committed.values()].flatMap((entry) => entry?.blob ?? []));
    const modes = blobs.size > 0 ? baseline.privateModes() : undefined;
    const before = new Map([
      ...[...committed].map(([path, entry]) => [path, this.versionOf(entry, blobs, modes?.get(path))] as const),
      ...differing,
    ]);
    const changes = [...before]
      .map(([name, version]) => {
        const path = join(baseline.root, name);
        return { path, before: version, after: store.capture(path, baseline.maxBytes) };
      })
      .filter((change) => !same(change.before, change.after));
    return {
      changes: this.withoutUnveiled(changes),
      repositories: status.repositories.map((folder) => join(baseline.root, folder)),
    };
  }

  /** Those of some absolute paths whose every change `compare` would have seen, with its content. */
  async covered(paths: readonly string[]): Promise<string[]> {
    const { root } = this.baseline;
    const inside = paths.filter((path) => isInside(path, root)).map((path) => relative(root, path));
    const seen = inside.filter((path) => !path.split("/").includes(".git") && !this.differing.get(path)?.unkept);
    const ignored = await this.baseline.ignored(seen);
    return seen.filter((path) => !ignored.includes(path)).map((path) => join(root, path));
  }

  private versionOf(entry: Entry | undefined, blobs: ReadonlyMap<string, Buffer>, privateMode?: number): Version {
    if (!entry) return null;
    const content = blobs.get(entry.blob);
    const mode = privateMode ?? (entry.mode === "100755" ? 0o755 : 0o644);
    if (!content) return { id: entry.blob, mode, unkept: true };
    return { id: this.store.keep(content), mode, ...(entry.mode === "120000" && { link: true }) };
  }

  /** A file that an edit of `.gitignore` brought to light looks new. Undoing that must not delete it. */
  private withoutUnveiled(changes: Change[]): Change[] {
    if (!changes.some(({ path }) => basename(path) === ".gitignore")) return changes;
    const moved = new Set(changes.map(({ before }) => before?.id));
    return changes.filter(({ path, before, after }) => {
      const stats = before || moved.has(after?.id) ? undefined : statOf(path);
      return !stats || Math.min(stats.ctimeMs, stats.birthtimeMs || Infinity) >= this.takenAt;
    });
  }
}

function hasDrifted({ root, maxBytes }: Baseline, { paths }: Status): boolean {
  let [files, bytes] = [0, 0];
  for (const path of paths.keys()) {
    const size = statOf(join(root, path))?.size ?? 0;
    if (size > maxBytes) continue;
    bytes += size;
    if (++files > DRIFT.files || bytes > DRIFT.bytes) return true;
  }
  return false;
}
