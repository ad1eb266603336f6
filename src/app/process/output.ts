import { constants, openSync, writeSync } from "node:fs";
import { now } from "../../kit/clock.ts";
import { codeOf, messageOf } from "../../kit/errors.ts";

const LONGEST_RETRY_MS = 50;

/**
 * Writes to stdout or stderr without ever blocking, so that signals and deadlines hold while nobody reads.
 * Node's own stream blocks on a terminal, and takes a write that a full disk cut short for a whole one.
 */
export class Output {
  /** Why writing failed. Whatever follows is dropped. */
  failure: unknown;
  private readonly fd: number;
  private backlog: Buffer[] = [];
  private retry: NodeJS.Timeout | undefined;
  private progressAt = 0;
  private readonly waiting: (() => void)[] = [];

  /** Node has made a pipe non-blocking by the time that it hands out the stream. */
  constructor(stream: { readonly fd: number; readonly isTTY?: boolean }) {
    this.fd = stream.isTTY ? reopened(stream.fd) : stream.fd;
  }

  /** The reader has not taken all that was written. */
  get stalled(): boolean {
    return this.backlog.length > 0;
  }

  write(data: string | Uint8Array): void {
    if (this.failure || data.length === 0) return;
    if (this.backlog.push(Buffer.from(data)) > 1) return;
    this.progressAt = now();
    this.flush();
  }

  /** Settles when all has been written, or writing has failed. */
  drained(): Promise<void> {
    return this.stalled ? new Promise((resolve) => this.waiting.push(resolve)) : Promise.resolve();
  }

  /** Blocks until all is written, or until the reader has taken nothing for `ms`. */
  drainNow(ms: number): void {
    const pause = new Int32Array(new SharedArrayBuffer(4));
    for (this.flush(); this.stalled && now() - this.progressAt < ms; this.flush()) {
      Atomics.wait(pause, 0, 0, 1);
    }
  }

  private flush(): void {
    clearTimeout(this.retry);
    try {
      for (let [next] = this.backlog; next; [next] = this.backlog) {
        const written = writeSync(this.fd, next);
        this.progressAt = now();
        if (written < next.length) this.backlog[0] = next.subarray(written);
        else this.backlog.shift();
      }
    } catch (error) {
      if (codeOf(error) === "EAGAIN") {
        const waitMs = Math.min(LONGEST_RETRY_MS, (now() - this.progressAt) / 4);
        this.retry = setTimeout(() => this.flush(), waitMs);
        return;
      }
      this.failure = error;
      this.backlog = [];
    }
    for (const resolve of this.waiting.splice(0)) resolve();
  }
}

/**
 * Points a stream's `write` at a function, for all code in the process. An error that it returns goes to the
 * writer's callback. Returns the undo.
 */
export function divert(stream: NodeJS.WriteStream, take: (chunk: string | Uint8Array) => unknown): () => void {
  const { write } = stream;
  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
    const taken = take(chunk);
    const done = rest.at(-1);
    if (typeof done === "function") process.nextTick(done, taken instanceof Error ? taken : undefined);
    return true;
  };
  return () => Object.assign(stream, { write });
}

/** What to say of output that did not arrive. A reader that left, as `| head` does, has had what it wanted. */
export function lostOutput({ failure }: Output): string | undefined {
  return failure && codeOf(failure) !== "EPIPE" ? `Cannot write to stdout: ${messageOf(failure)}.` : undefined;
}

/** The terminal under a descriptor of our own, whose mode no other program shares. */
function reopened(fd: number): number {
  try {
    return openSync(`/dev/fd/${fd}`, constants.O_WRONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  } catch {
    // After `su`, the terminal belongs to another user. Writes then block.
    return fd;
  }
}
