import type { AgentIO, Clock, ScreenDetail } from "./io.ts";

/** Output this close together is one frame. */
const FRAME_GAP_MS = 16;
const MOST_GAPS = 3;

export interface Snapshot extends ScreenDetail {
  readonly screen: string;
}

export function differ(one: Snapshot, other: Snapshot): boolean {
  return one.screen !== other.screen || one.history !== other.history || one.beforeCursor !== other.beforeCursor;
}

/** Reads the screen when the program writes, and knows when it has come to rest. While it rests, no timer runs. */
export class Watcher {
  snapshot: Snapshot = { screen: "", history: "", beforeCursor: "", acceptsPaste: false };
  /** Nothing has changed for the stability length. */
  still = false;
  private wrote = false;
  private cancelRead: (() => void) | undefined;
  private cancelRest: (() => void) | undefined;
  private readonly waiting = new Set<() => void>();
  private readonly stopListening: () => void;

  constructor(
    private readonly io: AgentIO,
    private readonly clock: Clock,
    private readonly stableMs: number,
    private readonly onChange: () => void,
  ) {
    this.stopListening = io.onOutput(() => {
      this.wrote = true;
      if (!this.cancelRead) this.readAfterFrame(MOST_GAPS);
    });
    this.readAfterFrame(1);
    this.stir();
  }

  /** Reads the screen now. */
  look(): Snapshot {
    const screen = this.io.readScreen();
    const detail = this.io.readDetail?.() ?? { history: screen, beforeCursor: "", acceptsPaste: false };
    const before = this.snapshot;
    this.snapshot = { screen, ...detail };
    if (differ(before, this.snapshot)) {
      this.stir();
      this.onChange();
    }
    return this.snapshot;
  }

  /** Starts the stability length anew. */
  stir(): void {
    this.still = false;
    this.cancelRest?.();
    this.cancelRest = this.clock.after(this.stableMs, () => {
      const before = this.snapshot;
      if (differ(before, this.look())) return;
      this.still = true;
      this.onChange();
    });
  }

  /** Tests every waiting condition again. */
  wake(): void {
    for (const check of [...this.waiting]) check();
  }

  /** True once the condition holds, false when `ms` have passed. Rejects when the signal aborts. */
  until(holds: () => boolean, ms: number, signal?: AbortSignal): Promise<boolean> {
    return new Promise((resolve, reject) => {
      const finish = (result: boolean) => {
        cancelDeadline();
        this.waiting.delete(check);
        signal?.removeEventListener("abort", check);
        if (signal?.aborted) reject(signal.reason);
        else resolve(result);
      };
      const check = () => (signal?.aborted || holds()) && finish(true);
      const cancelDeadline = this.clock.after(ms, () => finish(false));
      this.waiting.add(check);
      signal?.addEventListener("abort", check);
      check();
    });
  }

  close(): void {
    this.stopListening();
    this.cancelRead?.();
    this.cancelRest?.();
  }

  private readAfterFrame(gapsLeft: number): void {
    this.wrote = false;
    this.cancelRead = this.clock.after(FRAME_GAP_MS, () => {
      if (this.wrote && gapsLeft > 1) return this.readAfterFrame(gapsLeft - 1);
      this.cancelRead = undefined;
      this.look();
    });
  }
}
