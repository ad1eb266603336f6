import { type PluginHost, plainText, topics } from "clai";
import { count } from "./count.ts";
import { Folders } from "./folders.ts";
import { Recorder } from "./recorder.ts";
import { type CountedChange, Store } from "./store.ts";
import { drawTable, type FileStat, TABLE } from "./table.ts";
import type { Timeline, Turn } from "./timeline.ts";
import { type Change, combine } from "./version.ts";

const MAX_TURNS = 200;

/** A session's recorded turns: adds each as it ends, and tells the user and other plugins what changed. */
export class Checkpoints {
  readonly store: Store;
  readonly recorder: Recorder;
  /** What the last turn may have changed, when none of it could be recorded. */
  latestGaps: readonly string[] = [];
  private counted = new Map<string, CountedChange>();
  private hasTurnFiles = false;
  private finishing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly host: PluginHost,
    readonly timeline: Timeline,
    settings: { readonly max_file_mb: number; readonly keep_days: number },
  ) {
    this.store = new Store(host.roots.real(host.dataDir));
    const pruned = this.store.prune(settings.keep_days).catch((error) => host.log(error));
    const folders = new Folders(host, this.store, settings.max_file_mb * 1024 * 1024, pruned);
    this.recorder = new Recorder(host, this.store, folders);
    host.defer(() => pruned);
  }

  finishTurn(): Promise<void> {
    const finished = this.finishing.then(() => this.record());
    this.finishing = finished.catch(() => {});
    return finished;
  }

  /** The changes of some turns, oldest first. Those of a pruned turn are missing. */
  stepsOf(turns: readonly Turn[]): CountedChange[] {
    return turns.flatMap(({ record }) => this.store.load(record)?.changes ?? []);
  }

  async sessionChanges(): Promise<CountedChange[]> {
    const key = ({ path, before, after }: Change) => `${before?.id} ${after?.id} ${path}`;
    const { changes } = combine(this.stepsOf(this.timeline.get().turns));
    const known = changes.map((change) => this.counted.get(key(change)) ?? change);
    const counted = await count(this.store, known);
    this.counted = new Map(counted.map((change) => [key(change), change]));
    return largestFirst(counted);
  }

  async publish(turn: readonly CountedChange[]): Promise<void> {
    this.hasTurnFiles = turn.length > 0;
    this.latestGaps = [];
    this.host.emit(topics.changedFiles, { turn: this.stats(turn), session: this.stats(await this.sessionChanges()) });
  }

  showTable(changes: readonly CountedChange[]): void {
    const { ui } = this.host;
    const files = this.stats(changes);
    ui.show(TABLE, files, { source: plainText(drawTable(files, { theme: ui.theme, expanded: true }).join("\n")) });
  }

  private async record(): Promise<void> {
    const recording = await this.recorder.finish();
    const changes = largestFirst(await count(this.store, recording?.changes ?? []));
    if (recording && changes.length > 0) {
      const prompt = this.host.session.messages.findLast((one) => one.role === "user" && one.kind === "prompt");
      const turn = { record: this.store.save({ ...recording, changes }), prompt: prompt?.id ?? 0 };
      this.timeline.set({ turns: [...this.timeline.get().turns, turn].slice(-MAX_TURNS), undone: [] });
      this.showTable(changes);
    }
    if (changes.length > 0 || this.hasTurnFiles) await this.publish(changes);
    this.latestGaps = recording && changes.length === 0 ? recording.gaps : [];
  }

  private stats(changes: readonly CountedChange[]): FileStat[] {
    return changes.map(({ path, before, after, added, removed, binary }) => {
      const content = before?.unkept || after?.unkept ? "too large" : binary && "binary";
      const note = [!before && "new", !after && "deleted", content].filter(Boolean).join(", ");
      return { path: this.host.roots.display(path), added, removed, note };
    });
  }
}

function largestFirst(changes: readonly CountedChange[]): CountedChange[] {
  return changes.toSorted((a, b) => b.added + b.removed - a.added - a.removed || (a.path < b.path ? -1 : 1));
}
