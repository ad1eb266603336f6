import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { constants } from "node:os";
import { afterGrace, unlessAborted } from "../../kit/abort.ts";
import { letKeysIn } from "../../kit/slices.ts";

/** Once the process must end: how long its work and its plugins get to wind down, and then its output to be read. */
const CLOSING_MS = 4000;
const OUTPUT_MS = 1000;

const BACKSTOP_S = 8;

/**
 * Kills clai when it cannot end by itself: its thread is stuck in a loop, or its exit waits for a read that blocks.
 * The pipe on its input closes when clai ends, which calls it off.
 */
const BACKSTOP = `(sleep "$1"; echo "$2" >&3 & sleep 1; kill -s KILL "$3") & read -r _; kill 0`;

/**
 * The process's one deadline. A signal or `--timeout` starts it, and from then on no hook, lock, pipe or terminal
 * can keep the process for more than a few seconds.
 */
export class Ending {
  private readonly controller = new AbortController();
  /** Aborts when the process must end. */
  readonly asked = this.controller.signal;
  private readonly closingOver = afterGrace(this.asked, CLOSING_MS);
  private readonly outputOver = afterGrace(this.closingOver, OUTPUT_MS);
  /** The exit code that the cause calls for. */
  code: number | undefined;

  /** `applies` can leave a signal to another program that has the terminal. */
  onSignal(signal: NodeJS.Signals, applies = () => true): void {
    process.on(signal, () => applies() && this.begin(128 + constants.signals[signal], `Stopped by ${signal}.`));
  }

  after(seconds: number, reason: string): void {
    setTimeout(() => this.begin(1, reason), seconds * 1000).unref();
    armBackstop(seconds, reason);
  }

  begin(code: number, reason: string): void {
    if (this.asked.aborted) return;
    this.code = code;
    armBackstop(0, reason);
    this.controller.abort(new Error(reason));
  }

  /** The code of a signal that has come, even while other code kept it from being heard. */
  async signalCode(): Promise<number | undefined> {
    // Signals are heard where keys are.
    await letKeysIn();
    return this.code === 1 ? undefined : this.code;
  }

  /** Each waits for as long as the deadline allows, and says whether the work got done. */
  work(work: Promise<unknown>): Promise<boolean> {
    return finishes(work, this.asked);
  }

  closing(work: Promise<unknown>): Promise<boolean> {
    return finishes(work, this.closingOver);
  }

  output(work: Promise<unknown>): Promise<boolean> {
    return finishes(work, this.outputOver);
  }
}

async function finishes(work: Promise<unknown>, limit: AbortSignal): Promise<boolean> {
  // Work that waits on a promise which nothing will settle would otherwise let Node exit with no word.
  const alive = setInterval(() => {}, 2 ** 30);
  try {
    await unlessAborted(work, limit);
    return true;
  } catch (error) {
    if (limit.aborted) return false;
    throw error;
  } finally {
    clearInterval(alive);
  }
}

function armBackstop(afterSeconds: number, reason: string): void {
  const message = `clai: ${reason} Something blocks its exit, so it is killed.`;
  const args = ["-c", BACKSTOP, "sh", String(Math.ceil(afterSeconds + BACKSTOP_S)), message, String(process.pid)];
  // As the child's own stderr, ours would be made blocking for both.
  const shell = spawn("/bin/sh", args, { detached: true, cwd: "/", stdio: ["pipe", "ignore", "ignore", 2] });
  shell.on("error", () => {}).unref();
  (shell.stdin as Socket | null)?.unref();
}
