import { join } from "node:path";
import { isInside, type PluginHost } from "clai";
import { paced } from "clai/unstable";
import { Baseline, type Entry, type Status } from "./baseline.ts";
import { statOf } from "./disk.ts";
import { GitError } from "./git.ts";
import type { Store } from "./store.ts";
import { isAmong, trackedAmong } from "./tracked.ts";
import { type Change, same, type Version } from "./version.ts";

/** A folder at one moment. It is plain data, so that it can outlive the process. Paths are relative to `root`. */
export interface Snapshot {
  readonly root: string;
  /** Of the baseline. */
  readonly commit: string;
  /** The few files that differed from the commit. */
  readonly differing: readonly (readonly [string, Version])[];
  /** The ignored files and folders, of which it holds nothing. */
  readonly hidden: readonly string[];
}

export interface Comparison {
  readonly changes: readonly Change[];
  /** The repositories that are new. */
  readonly repositories: readonly string[];
}

/** While less than this differs from the baseline, copying it is quicker than making a new commit. */
const DRIFT = { files: 150, bytes: 16 * 1024 * 1024 };
const MAX_NESTING = 5;

export function takeSnapshot(host: PluginHost, store: Store, root: string): Promise<Snapshot> {
  const baseline = new Baseline(host, root, store);
  const take = async (): Promise<Snapshot> => {
    await baseline.open();
    let [status, hidden] = await survey(baseline);
    for (let depth = 0; depth < MAX_NESTING && status.repositories.length > 0; depth++) {
      await baseline.enter(status.repositories);
      [status, hidden] = await survey(baseline);
    }
    const tracked = await trackedAmong(host, root, hidden);
    if (!status.commit || tracked.some((path) => isSmall(store, join(root, path))) || hasDrifted(store, root, status)) {
      await baseline.absorb(status, tracked);
      [status, hidden] = await survey(baseline);
    }
    if (!status.commit) throw new GitError("git made no commit");
    // A submodule or a linked worktree is tied to its repository by a file, which git never lists.
    const ties = ["", ...status.entered].map((folder) => `${folder}.git`);
    const differing: [string, Version][] = [];
    for await (const path of paced([
      ...status.paths.keys(),
      ...ties.filter((tie) => statOf(join(root, tie))?.isFile()),
    ]))
      differing.push([path, await store.capture(join(root, path), store.maxBytes)]);
    return { root, commit: status.commit, differing, hidden };
  };
  return baseline.use(take, { mayStartAfresh: true });
}

/** What has changed since a snapshot. */
export async function compare(host: PluginHost, store: Store, snapshot: Snapshot): Promise<Comparison> {
  const { root } = snapshot;
  const baseline = new Baseline(host, root, store);
  const { before, repositories } = await baseline.use(async () => {
    const status = statOf(root)?.isDirectory() ? await baseline.status() : undefined;
    const entries = status?.paths ?? new Map<string, Entry | undefined>();
    // The folder is gone, or another clai in it has made a later commit.
    if (status?.commit !== snapshot.commit) {
      for (const [path, entry] of await baseline.between(snapshot.commit, status?.commit)) entries.set(path, entry);
    }
    for (const [path] of snapshot.differing) entries.delete(path);
    return { before: await extract(baseline, store, entries), repositories: status?.repositories ?? [] };
  });
  const changes: Change[] = [];
  for await (const [name, version] of paced([...before, ...snapshot.differing])) {
    const path = join(root, name);
    const after = await store.capture(path, store.maxBytes);
    if (!same(version, after)) changes.push({ path, before: version, after });
  }
  return { changes, repositories: repositories.map((folder) => join(root, folder)) };
}

/** Those of some absolute paths whose every change `compare` would have seen, with its content. */
export async function covered(
  host: PluginHost,
  store: Store,
  snapshot: Snapshot,
  paths: readonly string[],
): Promise<string[]> {
  const { root } = snapshot;
  if (!statOf(root)?.isDirectory()) return [];
  const names = paths.filter(holderOf(snapshot)).map((path) => path.slice(root.length + 1));
  const ignored = new Set(await new Baseline(host, root, store).ignored(names));
  return names.filter((name) => !ignored.has(name)).map((name) => join(root, name));
}

/** Gives a test of whether the snapshot knows all of what stood at an absolute path. */
export function holderOf({ root, hidden, differing }: Snapshot): (path: string) => boolean {
  const unknown = new Set([...hidden, ...differing.filter(([, version]) => version?.unkept).map(([name]) => name)]);
  return (path) => {
    const name = path.slice(root.length + 1);
    return isInside(path, root) && !name.split("/").includes(".git") && !isAmong(name, unknown);
  };
}

/** Both run to their end, since a repair must not start while either git is at work. */
async function survey(baseline: Baseline): Promise<[Status, string[]]> {
  const both = [baseline.status(), baseline.hidden()] as const;
  await Promise.allSettled(both);
  return Promise.all(both);
}

/** Copies files out of the baseline into the store, where they outlast it. */
async function extract(
  baseline: Baseline,
  store: Store,
  entries: ReadonlyMap<string, Entry | undefined>,
): Promise<[string, Version][]> {
  const blobs = new Set([...entries.values()].flatMap((entry) => entry?.blob ?? []));
  const ids = new Map<string, string>();
  const modes = blobs.size > 0 ? baseline.unusualModes() : undefined;
  try {
    await baseline.objects.eachBlob([...blobs], async (blob, pieces, size) => {
      ids.set(blob, await store.keep(pieces, size));
    });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
  }
  // Objects are missing or damaged. The next turn must not count on them.
  if (ids.size < blobs.size) await baseline.discard();

  const versionOf = (path: string, entry: Entry): Version => {
    const id = ids.get(entry.blob);
    const mode = modes?.get(path) ?? (entry.mode === "100755" ? 0o755 : 0o644);
    if (!id) return { id: entry.blob, mode, unkept: true };
    return entry.mode === "120000" ? { id, mode, link: true } : { id, mode };
  };
  return [...entries].map(([path, entry]) => [path, entry ? versionOf(path, entry) : null]);
}

function isSmall({ maxBytes }: Store, path: string): boolean {
  const stats = statOf(path);
  return stats !== undefined && !stats.isDirectory() && stats.size <= maxBytes;
}

function hasDrifted({ maxBytes }: Store, root: string, { paths }: Status): boolean {
  let files = 0;
  let bytes = 0;
  for (const path of paths.keys()) {
    const size = statOf(join(root, path))?.size ?? 0;
    if (size > maxBytes) continue;
    bytes += size;
    if (++files > DRIFT.files || bytes > DRIFT.bytes) return true;
  }
  return false;
}
