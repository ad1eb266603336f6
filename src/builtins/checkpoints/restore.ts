import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { ancestors, messageOf, type PluginHost } from "clai";
import { paced } from "clai/unstable";
import { namesIn, nearestAbove, predates, statOf } from "./disk.ts";
import { type Kept, tryRename } from "./kept.ts";
import { onDisk } from "./names.ts";
import { CHANGED_SINCE, type Left, type Plan, type Step } from "./plan.ts";
import { put } from "./put.ts";
import { renamedFolders } from "./renamed-folders.ts";
import { look, type Store } from "./store.ts";
import { same, sameStamp, stampOf } from "./version.ts";

/** The file stays as it is, and trying again would change nothing. */
class Obstacle extends Error {}

/** Carries out a plan. Nothing is removed or overwritten before it is in `kept`. */
export class Restoration {
  readonly done: Step[] = [];
  readonly left: Left[];
  /** What the system refused, and may allow on another try: why, by path. */
  readonly failed = new Map<string, string>();
  /** Folders that stood where a file had to come back, each with its new name. */
  readonly setAside = new Map<string, string>();
  private readonly waiting: Map<string, Step>;
  /** The paths whose file is in `kept` already. */
  private readonly secured = new Set<string>();

  constructor(
    private readonly host: PluginHost,
    private readonly store: Store,
    private readonly kept: Kept,
    plan: Plan,
    /** When the work that is being reversed began. */
    private readonly since: number,
  ) {
    this.left = [...plan.left];
    this.waiting = new Map(plan.steps.map((step) => [step.path, step]));
  }

  async run(): Promise<void> {
    const renamed = await renamedFolders(this.waiting.values());
    const entangled = await entangledInodes(this.waiting.values());
    await this.each((step) => this.moveBack(step));
    // Removals come before the rest: a file may stand where a folder has to come back, or the other way round.
    await this.each((step) => this.clear(step));
    await this.removeNewFolders(renamed);
    await this.each((step) => this.bringBack(step, entangled));
  }

  private async each(work: (step: Step) => Promise<void>): Promise<void> {
    for await (const step of paced(this.waiting.values())) {
      this.host.signal.throwIfAborted();
      try {
        await work(step);
      } catch (error) {
        this.waiting.delete(step.path);
        // Node's message ends with the call and its paths, which may be a temporary file's.
        const why = messageOf(error).replace(/^(E[A-Z]+: [^,]+),.*/s, "$1");
        if (error instanceof Obstacle) this.left.push({ path: step.path, why });
        else this.failed.set(step.path, why);
      }
    }
  }

  /** A plain rename needs no copy, however large the file is. */
  private async moveBack(step: Step): Promise<void> {
    const holder = this.waiting.get(step.holder ?? "");
    if (!holder || holder.wanted || statOf(step.path) || !nearestAbove(step.path)?.isDirectory()) return;
    if (!isUntouched(holder) || holder.now?.mode !== step.wanted?.mode) return;
    fs.mkdirSync(onDisk(dirname(step.path)), { recursive: true });
    if (!tryRename(holder.path, step.path)) return;
    this.finish(holder);
    this.finish(step);
  }

  /** Removes a file that is not wanted, and secures one whose content another path needs. */
  private async clear(step: Step): Promise<void> {
    if (!step.now || (step.wanted && !step.from)) return;
    if (!isUntouched(step)) throw new Obstacle(`${CHANGED_SINCE}, so it was kept`);
    if (step.from && this.failed.has(step.from)) throw new Error("it could not be moved back");
    await (step.wanted ? this.kept.copy(step.path) : this.kept.take(step.path));
    this.secured.add(step.path);
    if (!step.wanted) this.finish(step);
  }

  private async bringBack(step: Step, entangled: ReadonlySet<number>): Promise<void> {
    const { path, now, wanted, holder } = step;
    if (!wanted) return;
    if (!isUntouched(step)) {
      // It is a hard link to a file that has been restored already.
      if (same(await look(path), wanted)) return this.finish(step);
      throw new Obstacle(`${CHANGED_SINCE}, so it was kept`);
    }
    const source = step.source ?? (holder && this.secured.has(holder) ? this.kept.placeOf(holder) : undefined);
    if (!source) throw new Error("it could not be moved back");
    this.makeWay(path);
    if (now && !this.secured.has(path)) await this.kept.copy(path);
    const stamp = now?.stamp;
    await put(path, wanted, source, {
      // A file that was only linked here shares its content with one that the turn never wrote.
      throughLinks: stamp !== undefined && !predates(stamp.time, this.since) && !entangled.has(stamp.inode),
      withTime: wanted.unkept === true || (wanted.stamp?.size ?? 0) > this.store.maxBytes,
    });
    this.finish(step);
  }

  private makeWay(path: string): void {
    const above = nearestAbove(path);
    if (!above?.isDirectory()) throw new Obstacle(`its folder is now a ${above?.isSymbolicLink() ? "link" : "file"}`);
    const there = statOf(path);
    if (!there || there.isFile() || there.isSymbolicLink()) return;
    if (!there.isDirectory()) throw new Obstacle("it is now a special file");
    if (removeIfHollow(path)) return;
    const isWithin = (other: string) => other.startsWith(`${path}/`);
    if ([...this.failed.keys()].some(isWithin)) throw new Error("it is now a folder, which could not be emptied");
    if (this.left.some((other) => isWithin(other.path)))
      throw new Obstacle("it is now a folder, with files that were kept");
    let aside = `${path}.folder`;
    for (let number = 2; statOf(aside); number++) aside = `${path}.folder-${number}`;
    fs.renameSync(onDisk(path), onDisk(aside));
    this.setAside.set(path, aside);
  }

  private finish(step: Step): void {
    this.waiting.delete(step.path);
    this.done.push(step);
  }

  /** Tries each folder that a file has left once, the deepest first. */
  private async removeNewFolders(renamed: ReadonlyMap<string, string>): Promise<void> {
    const parents = new Set(this.done.filter(({ wanted }) => !wanted).map(({ path }) => dirname(path)));
    const folders = new Set<string>();
    for await (const parent of paced(parents)) for (const folder of ancestors(parent)) folders.add(folder);
    for await (const folder of paced([...folders].sort((a, b) => b.length - a.length))) {
      const stats = statOf(folder);
      // A renamed folder is old, though it is new in its place.
      const isNew = stats && (renamed.has(folder) || !predates(stats.birthtimeMs, this.since));
      if (isNew && !this.host.roots.all.includes(folder)) removeIfEmpty(folder);
    }
  }
}

/** Whether the path is as it was when the plan was made. A question may have waited long since. */
function isUntouched({ path, now }: Step): boolean {
  const stats = statOf(path);
  const stamp = stats?.isFile() || stats?.isSymbolicLink() ? stampOf(stats) : undefined;
  return now ? sameStamp(now.stamp, stamp) : !stamp;
}

/** The inodes whose names were separate files before the turn linked them, and so must part again. */
async function entangledInodes(steps: Iterable<Step>): Promise<Set<number>> {
  const contents = new Map<number, string>();
  const entangled = new Set<number>();
  for await (const { now, wanted } of paced(steps)) {
    if (!now?.stamp || !wanted) continue;
    const { inode } = now.stamp;
    if ((contents.get(inode) ?? wanted.id) !== wanted.id) entangled.add(inode);
    contents.set(inode, wanted.id);
  }
  return entangled;
}

/** Removes a folder that holds nothing but empty folders. */
function removeIfHollow(folder: string): boolean {
  const inside = namesIn(folder).map((name) => join(folder, name));
  return inside.every((path) => statOf(path)?.isDirectory() && removeIfHollow(path)) && removeIfEmpty(folder);
}

function removeIfEmpty(folder: string): boolean {
  try {
    fs.rmdirSync(onDisk(folder));
    return true;
  } catch {
    return false;
  }
}
