import { type Effect, type Hooks, messageOf, type PluginHost, type ToolCallState, topics, unlessAborted } from "clai";
import type { Folders, Snapshots } from "./folders.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Store } from "./store.ts";
import { type Change, same, type Version } from "./version.ts";

export interface Recording {
  readonly startedAt: number;
  readonly changes: readonly Change[];
  readonly gaps: readonly string[];
}

interface PendingCall {
  readonly writes: Map<string, Version>;
  /** It may change files that it does not name. */
  unbounded: boolean;
}

interface OpenTurn {
  readonly startedAt: number;
  /** What file tools wrote. `late` is after the snapshot, which then knows better what came before. */
  readonly written: Map<string, Change & { readonly late: boolean }>;
  snapshots?: Promise<Snapshots>;
  ranCommands?: boolean;
}

/** Commands that only look, with no quoting or expansion that could make more of them. */
const ONLY_LOOKS = /^\s*(ls|cat|head|tail|wc|pwd|grep|git (status|log|diff|show))( (?!--ou)[\w./*=:@~,-]+)*\s*$/;

/** Follows a turn's calls and works out what they did to files. Only a command makes it take a snapshot. */
export class Recorder {
  private readonly pending = new Map<string, PendingCall>();
  private turn: OpenTurn | undefined;

  constructor(
    private readonly host: PluginHost,
    private readonly store: Store,
    private readonly folders: Folders,
  ) {
    host.on(topics.toolCalls, (state) => this.settle(state));
  }

  async prepare({ call, effects }: Hooks["before_tool_execute"]): Promise<void> {
    const turn = this.open();
    const pending = this.pending.get(call.id) ?? { writes: new Map(), unbounded: false };
    this.pending.set(call.id, pending);
    try {
      for (const effect of effects ?? []) {
        if (effect.kind === "write" && !pending.writes.has(effect.path))
          pending.writes.set(effect.path, this.store.capture(effect.path));
      }
    } catch (error) {
      this.host.emit(topics.problems, {
        level: "warning",
        message: `/undo cannot cover this write: ${messageOf(error)}`,
      });
    }
    if (effects && !effects.some(mayChangeFiles)) return;
    turn.snapshots ??= this.folders.snapshot();
    // A cancelled call is refused further on.
    await unlessAborted(turn.snapshots, call.signal).catch(() => {});
    pending.unbounded ||= !call.signal.aborted;
  }

  async finish(): Promise<Recording | undefined> {
    const { turn } = this;
    this.turn = undefined;
    if (!turn) return undefined;
    const changes = new Map<string, Change>(turn.written);
    const gaps: string[] = [];
    const stillRunning = [...this.pending.values()].some(({ unbounded }) => unbounded);
    const snapshots = (turn.ranCommands || stillRunning) && (await turn.snapshots);
    if (snapshots) {
      // A command may have changed them again.
      for (const [path, change] of changes) changes.set(path, { ...change, after: this.store.capture(path) });
      for (const snapshot of snapshots.taken) {
        const failed = (error: unknown) => [`what commands changed (${messageOf(error)})`];
        gaps.push(...(await this.merge(snapshot, turn, changes).catch(failed)));
      }
      gaps.push(...snapshots.gaps, "whatever commands did to ignored files, to .git, or outside the open folders");
    }
    const real = [...changes.values()].filter(({ before, after }) => !same(before, after));
    return {
      startedAt: turn.startedAt,
      changes: real.map(({ path, before, after }) => ({ path, before, after })),
      gaps,
    };
  }

  /** Adds what a snapshot saw, and returns what it could not. */
  private async merge(snapshot: Snapshot, { written }: OpenTurn, changes: Map<string, Change>): Promise<string[]> {
    const seen = await snapshot.compare();
    const differing = new Set(seen.changes.map(({ path }) => path));
    const unseen = [...written.values()].filter(({ path, late }) => late && !differing.has(path));
    const repository = (path: string) => seen.repositories.some((folder) => path.startsWith(folder));
    // Those that it would have seen are as they were, whatever a command and a tool did to them in between.
    for (const path of await snapshot.covered(unseen.map(({ path }) => path)))
      if (!repository(path) && !changes.get(path)?.after?.unkept) changes.delete(path);
    for (const change of seen.changes) {
      const own = changes.get(change.path);
      const early = own && (!written.get(change.path)?.late || change.before?.unkept);
      changes.set(change.path, { ...(own ?? change), before: early ? own.before : change.before });
    }
    return seen.repositories.map((folder) => `the new repository ${this.host.roots.display(folder)}`);
  }

  private settle({ id, status }: ToolCallState): void {
    const pending = status === "running" ? undefined : this.pending.get(id);
    if (!pending) return;
    this.pending.delete(id);
    if (status === "denied") return;
    const turn = this.open();
    turn.ranCommands ||= pending.unbounded;
    // A write fails when the user changed the file while it waited, and that change is not the turn's.
    for (const [path, before] of status === "done" ? pending.writes : []) {
      const first = turn.written.get(path) ?? { path, before, late: turn.snapshots !== undefined };
      turn.written.set(path, { ...first, after: this.store.capture(path) });
    }
  }

  private open(): OpenTurn {
    this.turn ??= { startedAt: Date.now(), written: new Map() };
    return this.turn;
  }
}

function mayChangeFiles(effect: Effect): boolean {
  if (effect.kind !== "exec") return false;
  return effect.via !== undefined || !effect.command.split(/&&|[|;\n]/).every((part) => ONLY_LOOKS.test(part));
}
