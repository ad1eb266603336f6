import type { Stats } from "node:fs";
import { paced } from "clai/unstable";

/** What tells a file from others without reading it. It stays the same through a rename. */
export interface Stamp {
  readonly size: number;
  /** When it was last written. */
  readonly time: number;
  readonly inode: number;
}

export interface FileVersion {
  /** Names the content in the store. For a file that was not kept, it is made of its size and time. */
  readonly id: string;
  readonly link?: true;
  readonly mode: number;
  /** The file was too large, could not be read or was ignored, so its content was not kept. */
  readonly unkept?: true;
  /** Missing from a version that came out of git, and from the first release's records. */
  readonly stamp?: Stamp;
}

/** What stands at a path. Null is nothing, or nothing that a checkpoint holds, such as a folder. */
export type Version = FileVersion | null;

export interface Change {
  /** Absolute. */
  readonly path: string;
  readonly before: Version;
  readonly after: Version;
  /** The path that `after` was moved from, which has a change of its own. */
  readonly from?: string;
  /** Why clai cannot show that the change is the turn's own work. It is then taken back only on a yes. */
  readonly doubt?: string;
}

/** Setting a file's time loses the digits past a microsecond. */
const TIME_PRECISION_MS = 0.005;

export function stampOf({ size, mtimeMs, ino }: Stats): Stamp {
  return { size, time: mtimeMs, inode: ino };
}

/** Whether two stamps are of one file that was not written in between. */
export function sameStamp(a: Stamp | undefined, b: Stamp | undefined): boolean {
  return a !== undefined && b !== undefined && a.inode === b.inode && a.size === b.size && a.time === b.time;
}

export function unkept(stamp: Stamp, mode: number): FileVersion {
  return { id: `${stamp.size}-${stamp.time}`, mode, unkept: true, stamp };
}

/** Of a file's mode, git knows only whether it is executable. */
export function same(a: Version, b: Version): boolean {
  if (!a || !b) return a === b;
  return sameContent(a, b) && (a.link || (a.mode & 0o100) === (b.mode & 0o100));
}

/** Content that was not kept goes by its size and time. */
export function sameContent(a: FileVersion, b: FileVersion): boolean {
  if (a.link !== b.link) return false;
  if (a.id === b.id) return true;
  if (!(a.unkept || b.unkept) || !a.stamp || !b.stamp) return false;
  return a.stamp.size === b.stamp.size && Math.abs(a.stamp.time - b.stamp.time) < TIME_PRECISION_MS;
}

/** The changes that are renames, by the path that each file left. */
export function renamesIn<Step extends Change>(changes: readonly Step[]): Map<string, Step> {
  const removed = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  const renames = new Map<string, Step>();
  for (const change of changes) {
    if (change.from && !change.before && removed.has(change.from)) renames.set(change.from, change);
  }
  return renames;
}

export interface Combined {
  readonly changes: readonly Change[];
  /** The paths that someone else changed between two of the turns. */
  readonly interleaved: ReadonlySet<string>;
  /** Files that came and went, and held more than the turns' own work. A new file may be all that is left of one. */
  readonly consumed: readonly string[];
}

/** Several turns' changes, oldest first, as one. */
export async function combine(turns: readonly (readonly Change[])[]): Promise<Combined> {
  const byPath = new Map<string, Change>();
  const interleaved = new Set<string>();
  for (const steps of turns) {
    const merged: Change[] = [];
    for await (const step of paced(steps)) {
      const earlier = byPath.get(step.path);
      const origin = step.from === undefined ? undefined : byPath.get(step.from);
      if (earlier && !same(earlier.after, step.before)) interleaved.add(step.path);
      if (!earlier && !origin) merged.push(step);
      else merged.push(follow(step, earlier, origin));
    }
    for (const change of merged) byPath.set(change.path, change);
  }
  const all = [...byPath.values()];
  return {
    changes: all.filter(({ before, after }) => !same(before, after)),
    interleaved,
    consumed: all
      .filter(({ path, before, after, doubt }) => !before && !after && (doubt || interleaved.has(path)))
      .map(({ path }) => path),
  };
}

/** A step joined to what earlier turns did to its path, and to the path that it was moved from. */
function follow(step: Change, earlier: Change | undefined, origin: Change | undefined): Change {
  return {
    path: step.path,
    before: earlier ? earlier.before : step.before,
    after: step.after,
    from: step.after ? (origin?.from ?? step.from ?? earlier?.from) : undefined,
    doubt: step.doubt ?? earlier?.doubt ?? origin?.doubt,
  };
}
