import { messageOf, type PluginHost } from "clai";
import { paced } from "clai/unstable";
import { isDiskFull } from "./disk.ts";
import { traceMoves } from "./moves.ts";
import { listed, printedName } from "./names.ts";
import type { OpenTurn } from "./open-turn.ts";
import { doubtOrigins } from "./origins.ts";
import { compare, covered, type Snapshot } from "./snapshot.ts";
import type { Store } from "./store.ts";
import { type Change, same } from "./version.ts";

export interface Recording {
  readonly changes: readonly Change[];
  /** What the turn may have changed that no checkpoint holds. */
  readonly gaps: readonly string[];
}

/** Works out what a turn has done to files, from what its tools wrote and what its snapshots show. */
export async function changesOf(host: PluginHost, store: Store, turn: OpenTurn): Promise<Recording> {
  const changes = new Map<string, Change>();
  for (const { path, before, after } of turn.written.values()) changes.set(path, { path, before, after });
  const { snapshots } = turn;
  if (!snapshots || !turn.ranCommands) return { changes: real(changes), gaps: [] };

  // A command may have changed them again.
  for await (const [path, change] of paced(changes)) changes.set(path, { ...change, after: await store.capture(path) });
  const gaps = [...snapshots.gaps];
  for (const snapshot of snapshots.taken) {
    const failed = (error: unknown) => {
      // The turn stays open, and is recorded once there is room.
      if (isDiskFull(error)) throw error;
      return [`what commands changed (${messageOf(error)})`];
    };
    gaps.push(...(await merge(host, store, snapshot, turn, changes).catch(failed)));
  }
  const traced = await traceMoves(store, turn, real(changes));
  const lost = traced.lost.filter(({ path }) => !changes.has(path)).map(({ path }) => printedName(host, path));
  if (lost.length > 0) gaps.push(`${listed(lost, 5)}, of which there is no copy`);
  gaps.push("whatever commands did to ignored files, to .git, or outside the open folders");
  return { changes: await doubtOrigins(host, store, turn, traced, snapshots.at), gaps };
}

/** Adds what a snapshot saw, and returns what it could not. */
async function merge(
  host: PluginHost,
  store: Store,
  snapshot: Snapshot,
  { written }: OpenTurn,
  changes: Map<string, Change>,
): Promise<string[]> {
  const seen = await compare(host, store, snapshot);
  const differing = new Set(seen.changes.map(({ path }) => path));
  const unseen = [...written.values()].filter(({ path, late }) => late && !differing.has(path)).map(({ path }) => path);
  const inNewRepository = (path: string) => seen.repositories.some((folder) => path.startsWith(folder));
  // Those that it would have seen are as they were, whatever a command and a tool did to them in between.
  for (const path of await covered(host, store, snapshot, unseen)) {
    if (!inNewRepository(path) && !changes.get(path)?.after?.unkept) changes.delete(path);
  }
  const ignored = new Set(snapshot.hidden.map((name) => `${snapshot.root}/${name}`));
  for await (const change of paced(seen.changes)) {
    const own = changes.get(change.path);
    const toolKnowsBetter = !written.get(change.path)?.late || change.before?.unkept || ignored.has(change.path);
    changes.set(change.path, own ? { ...own, before: toolKnowsBetter ? own.before : change.before } : change);
  }
  return seen.repositories.map((folder) => `the new repository ${printedName(host, folder.slice(0, -1))}`);
}

function real(changes: ReadonlyMap<string, Change>): Change[] {
  return [...changes.values()].filter(({ before, after }) => !same(before, after));
}
