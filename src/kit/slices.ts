const SLICE_MS = 8;

/** Settles once waiting keys have been read. One turn of the event loop is not enough: it may end before input is polled. */
export async function letKeysIn(): Promise<void> {
  await new Promise(setImmediate);
  await new Promise(setImmediate);
}

/** Runs `step` for each item, and lets keys in whenever it has run for a few milliseconds. */
export async function inSlices<Item>(items: Iterable<Item>, step: (item: Item) => void): Promise<void> {
  let pauseAt = performance.now() + SLICE_MS;
  for (const item of items) {
    step(item);
    if (performance.now() < pauseAt) continue;
    await letKeysIn();
    pauseAt = performance.now() + SLICE_MS;
  }
}
