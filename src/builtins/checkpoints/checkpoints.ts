import { type Hooks, type PluginHost, plainText, topics, unlessAborted } from "clai";
import { paced } from "clai/unstable";
import { count } from "./count.ts";
import { Folders } from "./folders.ts";
import { Journal } from "./journal.ts";
import { displayName } from "./names.ts";
import type { Notices } from "./notices.ts";
import { prune } from "./prune.ts";
import { Recorder } from "./recorder.ts";
import { recover } from "./recover.ts";
import { type CountedChange, Store } from "./store.ts";
import { drawTable, type FileStat, TABLE } from "./table.ts";
import type { Timeline, Turn } from "./timeline.ts";
import { changesOf, type Recording } from "./turn-changes.ts";
import { type Change, combine, type FileVersion, renamesIn } from "./version.ts";

const MAX_TURNS = 200;

/** A session's recorded turns: adds each as it ends, and tells the user and other plugins what changed. */
export class Checkpoints {
  readonly store: Store;
  private readonly folders: Folders;
  private recorder: Recorder | undefined;
  private counted = new Map<string, CountedChange>();
  private hasTurnFiles = false;
  /** Turns are opened and closed one at a time. */
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly host: PluginHost,
    readonly timeline: Timeline,
    private readonly notices: Notices,
    readonly settings: { readonly max_file_mb: number; readonly keep_days: number },
  ) {
    this.store = new Store(host.roots.real(host.dataDir), settings.max_file_mb * 1024 * 1024);
    const pruned = prune(this.store.folder, settings.keep_days).catch((error) => host.log(error));
    this.folders = new Folders(host, this.store, notices, pruned);
    host.defer(() => pruned);
  }

  /** Resolves once all that is needed to undo the call is on disk. */
  async prepare(event: Hooks["before_tool_execute"]): Promise<void> {
    const { signal } = event.call;
    const opening = this.inOrder(() => this.open());
    // A cancelled call is refused further on.
    const recorder = await unlessAborted(opening, signal).catch((error) =>
      signal.aborted ? undefined : Promise.reject(error),
    );
    await recorder?.prepare(event);
    // The turn ended meanwhile, and this is a sub-agent that goes on.
    if (recorder && recorder !== this.recorder && !signal.aborted) await this.prepare(event);
  }

  finishTurn(): Promise<void> {
    return this.inOrder(async () => {
      const changes = await this.close();
      if (changes.length > 0) await this.showTable(changes);
      if (changes.length > 0 || this.hasTurnFiles) await this.publish(changes);
    });
  }

  /** Waits for a turn that is being recorded, and records one that was cut short. */
  catchUp(): Promise<void> {
    return this.inOrder(() => this.recoverOpenTurn());
  }

  /** The changes of each of some turns. A pruned turn has none. */
  stepsOf(turns: readonly Turn[]): (readonly CountedChange[])[] {
    return turns.map(({ record }) => this.store.load(record)?.changes ?? []);
  }

  async sessionChanges(): Promise<CountedChange[]> {
    const { changes } = await combine(this.stepsOf(this.timeline.get().turns));
    const known: (Change | CountedChange)[] = [];
    for await (const change of paced(changes)) {
      const earlier = this.counted.get(change.path);
      known.push(earlier && isRepeat(earlier, change) ? earlier : change);
    }
    const counted = await count(this.store, known);
    this.counted = new Map(counted.map((change) => [change.path, change]));
    return largestFirst(counted);
  }

  /** Other plugins see a rename as one file removed and one added. */
  async publish(changes: readonly CountedChange[]): Promise<void> {
    this.hasTurnFiles = changes.length > 0;
    const turn = await this.stats(changes);
    this.host.emit(topics.changedFiles, { turn, session: await this.stats(await this.sessionChanges()) });
  }

  async showTable(changes: readonly CountedChange[]): Promise<void> {
    const { ui } = this.host;
    const renames = renamesIn(changes);
    const renamed: FileStat[] = [];
    for await (const [from, { path, edited }] of paced(renames)) {
      const label = `${displayName(this.host, from)} → ${displayName(this.host, path)}`;
      renamed.push({ path: label, added: edited?.added ?? 0, removed: edited?.removed ?? 0, note: "renamed" });
    }
    const others = changes.filter((change) => !renames.has(change.path) && renames.get(change.from ?? "") !== change);
    const files = largestFirst([...(await this.stats(others)), ...renamed]);
    ui.show(TABLE, files, { source: plainText(drawTable(files, { theme: ui.theme, expanded: true }).join("\n")) });
  }

  private inOrder<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }

  private async open(): Promise<Recorder> {
    if (this.recorder) return this.recorder;
    await this.recoverOpenTurn().catch((error) => this.notices.storeFailed(error));
    this.recorder = this.newRecorder();
    this.markOpen(this.recorder);
    return this.recorder;
  }

  private newRecorder(): Recorder {
    return new Recorder(this.host, this.store, this.folders, this.notices);
  }

  private markOpen({ journal }: Recorder): void {
    const { open, blank = [] } = this.timeline.get();
    const prompt = this.host.session.messages.findLast((one) => one.role === "user" && one.kind === "prompt");
    this.timeline.update({
      open: { journal: journal.id, prompt: prompt?.id ?? 0 },
      // A turn that is still open could not be recorded. /undo must at least not skip it in silence.
      blank: open ? [...blank, { record: "", prompt: open.prompt }] : blank,
    });
  }

  /** If this fails, the turn stays open on disk, and is taken up again like one that was cut short. */
  private async close(): Promise<CountedChange[]> {
    const { recorder } = this;
    if (!recorder) return [];
    const { turn, journal, underWay } = recorder;
    const closed = recorder.close();
    // What a sub-agent in the background is in the middle of goes on as a turn of its own.
    const next = underWay.length > 0 ? this.newRecorder() : undefined;
    this.recorder = next;
    for (const event of underWay) next?.prepare(event).catch((error) => this.notices.storeFailed(error));
    try {
      await closed;
      const changes = await this.add(await changesOf(this.host, this.store, turn), turn.startedAt);
      if (!this.host.signal.aborted) journal.remove();
      return changes;
    } finally {
      journal.stopWatching();
      if (next) this.markOpen(next);
    }
  }

  /** The journal stays until it is pruned, since a fork of the session may need it too. */
  private async recoverOpenTurn(): Promise<void> {
    const { open } = this.timeline.get();
    if (!open || this.recorder) return;
    const recovered = await recover(this.host, this.store, new Journal(this.store.folder, open.journal));
    const pruned = { changes: [], gaps: ["a turn that was cut short, whose checkpoint is gone"] };
    const changes = await this.add(recovered ?? pruned, recovered?.startedAt ?? Date.now());
    if (changes.length === 0) return;
    this.host.ui.print("A turn was cut short. These files have changed since it began, and /undo takes it back:");
    await this.showTable(changes);
  }

  /** Ends the open turn in the timeline. */
  private async add({ changes: found, gaps }: Recording, startedAt: number): Promise<CountedChange[]> {
    const changes = largestFirst(await count(this.store, found));
    const record = changes.length + gaps.length > 0 ? await this.store.save({ startedAt, changes, gaps }) : undefined;
    // Unloading ends git in mid-work, so what was found may be only a part.
    if (this.host.signal.aborted) return [];
    const { turns, blank = [], open } = this.timeline.get();
    const prompt = open?.prompt ?? this.host.session.messages.at(-1)?.id ?? 0;
    const extended = (list: readonly Turn[]) => (record ? [...list, { record, prompt }].slice(-MAX_TURNS) : [...list]);
    if (changes.length === 0) this.timeline.update({ open: undefined, blank: extended(blank) });
    else this.timeline.update({ open: undefined, turns: extended(turns), undone: [] });
    return changes;
  }

  private async stats(changes: readonly CountedChange[]): Promise<FileStat[]> {
    const stats: FileStat[] = [];
    for await (const { path, before, after, added, removed, binary } of paced(changes)) {
      const uncopied = [before, after].find((version) => version?.unkept);
      const content = uncopied ? this.whyUncopied(uncopied) : binary && "binary";
      const note = [!before && "new", !after && "deleted", content].filter(Boolean).join(", ");
      stats.push({ path: displayName(this.host, path), added, removed, note });
    }
    return stats;
  }

  /** A small file has no copy when it is ignored or unreadable. */
  private whyUncopied({ stamp }: FileVersion): string {
    return stamp && stamp.size <= this.store.maxBytes ? "no copy" : "too large";
  }
}

function isRepeat(a: Change, b: Change): boolean {
  return a.before?.id === b.before?.id && a.after?.id === b.after?.id && a.from === b.from;
}

function largestFirst<File extends FileStat>(files: readonly File[]): File[] {
  return files.toSorted((a, b) => b.added + b.removed - a.added - a.removed || (a.path < b.path ? -1 : 1));
}
