import { basename, parse } from "node:path";
import type { PluginHost } from "clai";
import { paced } from "clai/unstable";
import { predates, statOf } from "./disk.ts";
import type { Traced } from "./moves.ts";
import { printedName } from "./names.ts";
import type { OpenTurn } from "./open-turn.ts";
import type { Store } from "./store.ts";
import { type Change, type Stamp, same, sameContent, sameStamp, type Version } from "./version.ts";

/**
 * Marks the changes whose bytes clai cannot show to be the turn's. It can when a file tool wrote them or a
 * checkpoint has them, under whatever name, or when they were written after `since`, the start of the first command,
 * in a turn that destroyed nothing of which there is no copy.
 */
export async function doubtOrigins(
  host: PluginHost,
  store: Store,
  turn: OpenTurn,
  { changes, lost }: Traced,
  since: number,
): Promise<Change[]> {
  const befores = new Map(changes.map(({ path, before }) => [path, before]));
  const copied = new Set(changes.map(({ before }) => (before?.unkept ? undefined : before?.id)));
  const toolMade = [...turn.written.values()].flatMap(({ after }) => after ?? []);
  const toolContents = new Set(toolMade.filter(({ unkept }) => !unkept).map(({ id }) => id));
  const toolInodes = new Set(toolMade.map(({ stamp }) => stamp?.inode));
  const isDerived = derivations(turn);
  const lostInodes = new Set(lost.map(({ inode }) => inode));
  const lostSizes = new Set(lost.map(({ size }) => size));
  const smallestLoss = lost.reduce((least, { size }) => Math.min(least, size), Infinity);
  const sizeOf = (version: Version) => (version && (version.stamp?.size ?? store.sizeOf(version))) ?? 0;

  const doubtOf = ({ path, before, after, from }: Change): string | undefined => {
    if (!after?.stamp || copied.has(after.id) || toolContents.has(after.id)) return undefined;
    const origin = befores.get(from ?? "");
    if (origin && sameContent(origin, after)) return undefined;
    const written = turn.written.get(path);
    const toolSawAll = written && same(written.before, before);
    if (toolSawAll && same(written.after, after)) return undefined;

    const { size, time, inode } = after.stamp;
    const isNew = !before && !toolSawAll;
    const bornBefore = predates(statOf(path)?.birthtimeMs ?? 0, since);
    const [loss] = lost;
    if (loss && size > 0) {
      // An edit of a file that was there is in doubt only with some sign that lost content went into it.
      const grewEnough = size - sizeOf(toolSawAll ? written.after : before) >= smallestLoss;
      const isLostFile = bornBefore && lostInodes.has(inode);
      if (isNew || grewEnough || isLostFile || lostSizes.has(size) || predates(time, since))
        return `it may hold what was in ${printedName(host, loss.path)}`;
    }
    // A file that was born later has only been given the same inode again.
    const isToolsFile = bornBefore && toolInodes.has(inode);
    if (origin || isToolsFile || isDerived(path, after.stamp, bornBefore)) return undefined;
    // A time of 0 is what some archives give their files.
    const isOlder = time <= 0 || predates(time, since) || (isNew && bornBefore);
    return isOlder ? "it is older than the turn and may have been moved here" : undefined;
  };

  const rulesChanged = changes.some(({ path }) => basename(path) === ".gitignore");
  const onlyCameIntoView = ({ path, before, from }: Change) =>
    rulesChanged && !before && !from && !turn.written.has(path) && predates(statOf(path)?.ctimeMs ?? 0, since);
  const judged: Change[] = [];
  for await (const change of paced(changes)) {
    if (onlyCameIntoView(change)) continue;
    const doubt = doubtOf(change);
    judged.push(doubt ? { ...change, doubt } : change);
  }
  return judged;
}

/** `ln`, `cp -p` and `gzip` give a file the time of its source. This tells those whose source was seen beforehand. */
function derivations({ sightings }: OpenTurn): (path: string, stamp: Stamp, bornBefore: boolean) => boolean {
  const sources = [...sightings.values()];
  const byInode = new Map(sources.map((source) => [source.inode, source]));
  const sizes = new Set(sources.map(({ time, size }) => `${Math.floor(time)} ${size}`));
  const names = new Set(sources.map(({ time, path }) => `${Math.floor(time)} ${basename(path)}`));
  return (path, stamp, bornBefore) => {
    const time = Math.floor(stamp.time);
    if (!bornBefore && (sizes.has(`${time} ${stamp.size}`) || names.has(`${time} ${parse(path).name}`))) return true;
    const linked = byInode.get(stamp.inode);
    return (
      linked !== undefined &&
      linked.path !== path &&
      sameStamp(linked, stamp) &&
      statOf(linked.path)?.ino === stamp.inode
    );
  };
}
