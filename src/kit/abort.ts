/** Settles as `work` does, or rejects as soon as `signal` aborts. The work itself is not stopped. */
export function unlessAborted<T>(work: T | Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const forget = onAbort(signal, () => reject(signal.reason));
    Promise.resolve(work).then(resolve, reject).finally(forget);
  });
}

/** Runs `handle` when the signal aborts, at once if it has. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal | undefined, handle: () => void): () => void {
  if (signal?.aborted) handle();
  else signal?.addEventListener("abort", handle, { once: true });
  return () => signal?.removeEventListener("abort", handle);
}

/** Rejects with `message` when `work` takes longer than `ms`. */
export async function withDeadline<T>(work: T | Promise<T>, ms: number, message: string): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const overdue = new Promise<never>((_, reject) => {
    // Timers run before reads. After clai was stopped for a while, work that ended meanwhile must be seen first.
    timer = setTimeout(() => setImmediate(() => reject(new Error(message))), ms);
  });
  try {
    return await Promise.race([work, overdue]);
  } finally {
    clearTimeout(timer);
  }
}

/** A signal that aborts when any given one does. */
export function anySignal(...signals: (AbortSignal | undefined)[]): AbortSignal {
  const sources = signals.filter((signal) => signal !== undefined);
  // Node holds the sources weakly, so one from `AbortSignal.timeout` would be collected before it fires.
  return Object.assign(AbortSignal.any(sources), { sources });
}

/** A signal that aborts `ms` after another does: the time that work gets to end by itself once it is told to. */
export function afterGrace(signal: AbortSignal, ms: number): AbortSignal {
  const overdue = new AbortController();
  onAbort(signal, () => setTimeout(() => overdue.abort(signal.reason), ms).unref());
  return overdue.signal;
}
