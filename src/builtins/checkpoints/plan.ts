import { paced } from "clai/unstable";
import { Kept } from "./kept.ts";
import { look, type Store, type TurnRecord } from "./store.ts";
import { type Change, combine, type FileVersion, same, sameContent, type Version } from "./version.ts";

/** Bringing one path back to what it was. */
export interface Step {
  readonly path: string;
  readonly now: Version;
  readonly wanted: Version;
  /** A file in the store that has the wanted content. */
  readonly source?: string;
  /** The path that the wanted file was moved to, where it still is. */
  readonly holder?: string;
  /** The path that the present file was moved from. It goes only if that comes back. */
  readonly from?: string;
  /** Why it takes a yes. */
  readonly doubt?: string;
}

/** A file that stays as it is. */
export interface Left {
  readonly path: string;
  readonly why: string;
}

export interface Plan {
  readonly steps: readonly Step[];
  readonly left: readonly Left[];
}

export const CHANGED_SINCE = "changed since";
const NO_COPY = "too large, unreadable or ignored, so no copy is kept";
const PRUNED = "its copy has been pruned";

/** What it would take to reverse some records. `lastTry` is an attempt at that which failed. Nothing is changed. */
export async function planReversal(
  store: Store,
  records: readonly TurnRecord[],
  lastTry: TurnRecord | undefined,
  nameOf: (path: string) => string,
): Promise<Plan> {
  const { changes, interleaved, consumed } = await combine(records.map((record) => record.changes));
  const present = new Map<string, Version>();
  for await (const { path, after } of paced(changes)) {
    // The first release knew a file that it had not kept by size and time alone.
    present.set(path, await look(path, isFirstRelease(after) ? 0 : undefined));
  }
  const movedTo = new Map(changes.filter(({ from }) => from).map(({ from, path }) => [from, path]));
  const copies = keptCopies(store, lastTry ? [...records, lastTry] : records);

  const steps: Step[] = [];
  const left: Left[] = [];
  const lost = [...consumed];
  for await (const change of paced(changes)) {
    const { path, before: wanted, after, from } = change;
    const now = present.get(path) ?? null;
    if (same(now, wanted)) continue;
    const target = movedTo.get(path);
    const held = present.get(target ?? "");
    const holder = wanted && held && sameContent(held, wanted) ? target : undefined;
    const source = wanted ? await findCopy(wanted, [store.fileOf(wanted.id), ...copies(path, target)]) : undefined;
    if (now?.unkept && isFirstRelease(after)) left.push({ path, why: NO_COPY });
    else if (wanted && !source && !holder) {
      left.push({ path, why: wanted.unkept ? NO_COPY : PRUNED });
      if (!wanted.unkept) lost.push(path);
    } else {
      const touched = interleaved.has(path) || !same(now, after);
      steps.push({ path, now, wanted, source, holder, from, doubt: touched ? CHANGED_SINCE : change.doubt });
    }
  }
  const [loss] = lost;
  if (loss === undefined) return { steps, left };
  const doubt = `it may hold what was in ${nameOf(loss)}`;
  return { steps: steps.map((step) => (step.wanted || step.from || step.doubt ? step : { ...step, doubt })), left };
}

/**
 * Leaves out some steps, and with them those that then must not or cannot be taken: a file stays if the path that it
 * came from does not come back, and a path does not come back if its only content is a file that stays.
 */
export function without({ steps, left }: Plan, dropped: readonly Left[], nameOf: (path: string) => string): Plan {
  const remaining = new Map(steps.map((step) => [step.path, step]));
  const dependants = new Map<string, Left[]>();
  const depend = (on: string, dependant: Left) => dependants.set(on, [...(dependants.get(on) ?? []), dependant]);
  for (const { path, from, holder, source } of steps) {
    if (from) depend(from, { path, why: `it was ${nameOf(from)}, which is not restored` });
    if (holder && !source) depend(holder, { path, why: `it is now ${nameOf(holder)}, which was kept` });
  }
  const all = [...left, ...dropped];
  for (const { path } of dropped) remaining.delete(path);
  // The list grows as it is gone through.
  for (const { path } of all) {
    for (const dependant of dependants.get(path) ?? []) if (remaining.delete(dependant.path)) all.push(dependant);
  }
  return { steps: [...remaining.values()], left: all };
}

/** What taking some steps does, in the form that a later `/redo` reverses. */
export function asChanges(steps: readonly Step[]): Change[] {
  const movedTo = new Map(steps.filter(({ from }) => from).map(({ from, path }) => [from, path]));
  return steps.map(({ path, now, wanted }) => ({ path, before: now, after: wanted, from: movedTo.get(path) }));
}

function isFirstRelease(version: Version): boolean {
  return version?.unkept === true && !version.stamp;
}

/** Gives the places where earlier undos may have put what stood at some paths. */
function keptCopies(store: Store, records: readonly TurnRecord[]) {
  const folders = records.flatMap(({ kept = [] }) => kept.map((place) => new Kept(store, place)));
  return (...paths: (string | undefined)[]) =>
    folders.flatMap((kept) => paths.flatMap((path) => (path ? kept.placeOf(path) : [])));
}

/** The content is checked, so that a damaged copy never takes the place of a file. */
async function findCopy(wanted: FileVersion, candidates: readonly string[]): Promise<string | undefined> {
  for (const candidate of candidates) {
    const found = await look(candidate, wanted.unkept ? 0 : Infinity);
    // The store has a link's target as a plain file.
    if (found && (found.id === wanted.id || sameContent(found, wanted))) return candidate;
  }
  return undefined;
}
