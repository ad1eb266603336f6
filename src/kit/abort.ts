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
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(new Error(message)), ms);
  try {
    return await unlessAborted(work, deadline.signal);
  } finally {
    clearTimeout(timer);
  }
}

/** A signal that aborts when any given one does. */
export function anySignal(...signals: (AbortSignal | undefined)[]): AbortSignal {
  return AbortSignal.any(signals.filter((signal) => signal !== undefined));
}
