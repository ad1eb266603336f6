import { basename, dirname } from "node:path";
import { ancestors } from "clai";
import { paced } from "clai/unstable";
import { statOf } from "./disk.ts";
import type { OpenTurn } from "./open-turn.ts";
import { renamedFolders } from "./renamed-folders.ts";
import type { Sighting } from "./sightings.ts";
import { holderOf } from "./snapshot.ts";
import type { Store } from "./store.ts";
import { type Change, type FileVersion, same, sameStamp, stampOf, unkept } from "./version.ts";

/** Content that the turn destroyed, and of which there is no copy. */
export interface Loss {
  readonly path: string;
  readonly size: number;
  readonly inode?: number;
}

export interface Traced {
  readonly changes: readonly Change[];
  readonly lost: readonly Loss[];
}

type Changes = Map<string, Change>;

/** Comparing each removed file with each new one is worth it only for a few, and small ones. */
const SIMILARITY = { pairs: 400, bytes: 128 * 1024, share: 0.5 };

/** Finds which of a turn's files were moved and from where, ignored and outside ones included, and what is lost. */
export async function traceMoves(store: Store, turn: OpenTurn, given: readonly Change[]): Promise<Traced> {
  const changes: Changes = new Map(given.map((change) => [change.path, change]));
  const holders = turn.snapshots?.taken.map(holderOf) ?? [];
  const isCopied = (path: string) => holders.some((holds) => holds(path)) || turn.written.has(path);
  // A snapshot knows an ignored folder by its name with a slash.
  const uncopied = [...turn.sightings.values()].filter(({ path, folder }) => !isCopied(folder ? `${path}/` : path));
  await correctUnveiled(changes, uncopied);
  await correctModes(changes, turn.sightings);
  await pairByInode(store, changes, turn.sightings, isCopied);
  await pairByContent(store, changes);
  await pairBySimilarity(store, changes);
  await pairCarried(store, changes, uncopied);
  return { changes: [...changes.values()], lost: await losses(changes, uncopied) };
}

/** A file that an edit of the ignore rules brought to light looks new, and is not. */
async function correctUnveiled(changes: Changes, uncopied: readonly Sighting[]): Promise<void> {
  for await (const sighting of paced(uncopied)) {
    const change = changes.get(sighting.path);
    if (!change || change.before || sighting.folder) continue;
    if (sameStamp(sighting, change.after?.stamp)) changes.delete(change.path);
    else changes.set(change.path, { ...change, before: versionOf(sighting) });
  }
}

/** Git misses a `chmod` since the folder was copied, which a look at the file just before a command does not. */
async function correctModes(changes: Changes, sightings: ReadonlyMap<string, Sighting>): Promise<void> {
  for await (const { path, mode } of paced(sightings.values())) {
    const change = changes.get(path);
    if (!change?.before || change.before.stamp || change.before.link) continue;
    const before = { ...change.before, mode };
    // If it differs in whether it can run, an earlier command of this turn has changed it.
    if (same(before, change.before)) changes.set(path, { ...change, before });
  }
}

/** A move keeps the inode, so this needs no copy of the file. */
async function pairByInode(
  store: Store,
  changes: Changes,
  sightings: ReadonlyMap<string, Sighting>,
  isCopied: (path: string) => boolean,
): Promise<void> {
  // A later command may have seen the same file under its new name. The first name counts.
  const origins = new Map([...sightings.values()].toReversed().map((sighting) => [sighting.inode, sighting]));
  for await (const { path, before } of paced(changes.values())) {
    if (before?.stamp) origins.set(before.stamp.inode, { path, mode: before.mode, ...before.stamp });
  }
  for await (const change of paced([...changes.values()])) {
    const { after } = change;
    const origin = after?.stamp && origins.get(after.stamp.inode);
    // Inodes are used again, so it is the same file only if its size and time agree too.
    if (!origin || origin.path === change.path || !sameStamp(origin, after.stamp)) continue;
    const there = statOf(origin.path);
    if (there?.ino === origin.inode) continue;
    const known = changes.get(origin.path);
    if (known ? !known.before : isCopied(origin.path)) continue;
    // The origin had what the file still has, so now there may be a copy of that after all.
    const before = known?.before && !known.before.unkept ? known.before : { ...after, mode: origin.mode };
    const now = known ? known.after : await store.capture(origin.path, store.maxBytes);
    changes.set(origin.path, { ...known, path: origin.path, before, after: now });
    changes.set(change.path, { ...(changes.get(change.path) ?? change), from: origin.path });
  }
}

async function pairByContent(store: Store, changes: Changes): Promise<void> {
  const { removed, added } = unpaired(changes);
  const waiting = new Map<string, string[]>();
  // Files with equal content are told apart by their names where that is possible.
  const byName = (version: FileVersion, path: string) => `${version.id}/${basename(path)}`;
  const byContent = (version: FileVersion) => (store.sizeOf(version) ? version.id : undefined);
  for (const keyOf of [byName, byContent]) {
    const taken = new Set([...changes.values()].map(({ from }) => from));
    for await (const [path, version] of paced(removed)) {
      const key = taken.has(path) ? undefined : keyOf(version, path);
      if (key && !waiting.get(key)?.push(path)) waiting.set(key, [path]);
    }
    for await (const [path, version] of paced(waiting.size > 0 ? added : [])) {
      const from = changes.get(path)?.from ? undefined : waiting.get(keyOf(version, path) ?? "")?.pop();
      if (from) changes.set(path, { path, before: null, after: version, from });
    }
    waiting.clear();
  }
}

/** A file that was both moved and edited keeps at least half of its lines. */
async function pairBySimilarity(store: Store, changes: Changes): Promise<void> {
  const { removed, added } = unpaired(changes);
  if (removed.size === 0 || removed.size * added.size > SIMILARITY.pairs) return;
  const linesOf = (version: FileVersion) => {
    const fits = !version.link && (store.sizeOf(version) ?? Infinity) <= SIMILARITY.bytes;
    return new Set(fits ? store.content(version)?.toString("latin1").match(/\S.*/g) : []);
  };
  const origins = new Map<string, Set<string>>();
  for await (const [path, version] of paced(added.size > 0 ? removed : [])) origins.set(path, linesOf(version));
  for await (const [path, version] of paced(added)) {
    const lines = [...linesOf(version)];
    let best: { from?: string; share: number } = { share: 0 };
    for await (const [from, old] of paced(origins)) {
      const share = lines.filter((line) => old.has(line)).length / Math.max(lines.length, old.size, 1);
      if (share > best.share) best = { from, share };
    }
    if (!best.from || best.share < SIMILARITY.share) continue;
    origins.delete(best.from);
    changes.set(path, { path, before: null, after: version, from: best.from });
  }
}

/** The ignored files in a renamed folder went with it, and are still out of view. */
async function pairCarried(store: Store, changes: Changes, uncopied: readonly Sighting[]): Promise<void> {
  const newNames = new Map([...(await renamedFolders(changes.values()))].map(([now, then]) => [then, now]));
  if (newNames.size === 0) return;
  const seen = new Map(uncopied.map((sighting) => [sighting.path, sighting]));
  const carried: [from: string, path: string][] = [];
  for await (const sighting of paced(uncopied)) {
    const folder = ancestors(dirname(sighting.path)).find((above) => newNames.has(above));
    if (!folder || changes.has(sighting.path)) continue;
    // Only a part of what went along was seen, and to move that part back would tear an ignored folder in two.
    if (sighting.folder) return;
    const path = newNames.get(folder) + sighting.path.slice(folder.length);
    const there = statOf(path);
    const tookAnothersPlace = changes.has(path) || !sameStamp(sighting, seen.get(path) ?? sighting);
    if (there && sameStamp(sighting, stampOf(there)) && !tookAnothersPlace) carried.push([sighting.path, path]);
  }
  for await (const [from, path] of paced(carried)) {
    const version = await store.capture(path, 0);
    changes.set(from, { path: from, before: version, after: null });
    changes.set(path, { path, before: null, after: version, from });
  }
}

/** The removed and the new files that were kept and are not yet known to be a move. */
function unpaired(changes: Changes): Record<"removed" | "added", Map<string, FileVersion>> {
  const origins = new Set([...changes.values()].map(({ from }) => from));
  const removed = new Map<string, FileVersion>();
  const added = new Map<string, FileVersion>();
  for (const { path, before, after, from } of changes.values()) {
    if (before && !before.unkept && !after && !origins.has(path)) removed.set(path, before);
    if (after && !after.unkept && !before && !from) added.set(path, after);
  }
  return { removed, added };
}

async function losses(changes: Changes, uncopied: readonly Sighting[]): Promise<Loss[]> {
  const origins = new Set([...changes.values()].map(({ from }) => from));
  const sizes = new Set([...changes.values()].map(({ after }) => after?.stamp?.size));
  const lost: Loss[] = [];
  for (const { path, before } of changes.values()) {
    if (before?.unkept && !origins.has(path)) lost.push({ path, size: 0, ...before.stamp });
  }
  for await (const sighting of paced(uncopied)) {
    const { path, size, folder, named } = sighting;
    if (changes.has(path) || size === 0) continue;
    const now = statOf(path);
    const rewritten = now && !folder && !sameStamp(sighting, stampOf(now));
    // Builds and logs rewrite ignored files all the time. That counts only with a sign that the old content went elsewhere.
    if (!now || (rewritten && (named || now.size === 0 || sizes.has(size)))) lost.push(sighting);
  }
  return lost;
}

function versionOf({ size, time, inode, mode }: Sighting): FileVersion {
  return unkept({ size, time, inode }, mode);
}
