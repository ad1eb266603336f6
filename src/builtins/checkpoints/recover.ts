import { dirname } from "node:path";
import { ancestors, type PluginHost } from "clai";
import { paced } from "clai/unstable";
import { nearestAbove, statOf } from "./disk.ts";
import type { Journal } from "./journal.ts";
import { OpenTurn } from "./open-turn.ts";
import type { Store } from "./store.ts";
import { changesOf, type Recording } from "./turn-changes.ts";
import { type Change, same } from "./version.ts";

const LATER = "it may have changed after clai was stopped";

/**
 * What a turn that never ended did, as far as its journal and the files now tell. Anyone may have changed the files
 * since, so a change counts as the turn's only if its time says so. Undefined when the journal is gone.
 */
export async function recover(
  host: PluginHost,
  store: Store,
  journal: Journal,
): Promise<(Recording & { startedAt: number }) | undefined> {
  const events = journal.read();
  const [first] = events;
  if (!first) return undefined;
  const turn = new OpenTurn(first.at);
  for (const event of events) turn.apply(event);
  const lastHeardOf = turn.running.size > 0 ? events.at(-1)?.at : turn.lastCommandAt;
  // Our clock leaves out fractions of a millisecond, which a file's time has.
  const until = (turn.running.size > 0 ? journal.diedAt() : undefined) ?? (lastHeardOf ?? 0) + 1;

  // Nothing says whether these calls got as far as writing.
  const unconfirmed = new Set<string>();
  for (const expected of turn.writing.values()) {
    for (const [path, { before }] of expected) {
      const now = await store.capture(path);
      if (same(before, now)) continue;
      unconfirmed.add(path);
      turn.written.set(path, { ...(turn.written.get(path) ?? { path, before, late: false }), after: now });
    }
  }

  const { changes, gaps } = await changesOf(host, store, turn);
  const isLater = ({ path, after, from }: Change): boolean => {
    if (unconfirmed.has(path)) return true;
    const written = turn.written.get(path);
    if (written && same(written.after, after)) return false;
    if (after) return (statOf(path)?.ctimeMs ?? Infinity) >= until || (!!from && folderMoved(host, path, until));
    // A removal leaves no time but its folder's, which any other change in that folder moves on.
    return !turn.sightings.has(path) && (nearestAbove(path)?.ctimeMs ?? Infinity) >= until;
  };
  const judged: Change[] = [];
  for await (const change of paced(changes)) judged.push(isLater(change) ? { ...change, doubt: LATER } : change);
  return { startedAt: turn.startedAt, changes: judged, gaps };
}

/** Moving a folder leaves the times of its files alone. Of its own times, it changes only that of the inode. */
function folderMoved({ roots }: PluginHost, path: string, since: number): boolean {
  return ancestors(dirname(path)).some((folder) => {
    const stats = roots.contains(folder) && !roots.all.includes(folder) ? statOf(folder) : undefined;
    return stats !== undefined && stats.ctimeMs >= since && stats.ctimeMs > stats.mtimeMs;
  });
}
