import { setImmediate } from "node:timers/promises";

const SLICE_MS = 8;

/** Await it between the steps of long work, and keys and the spinner have their turn. */
export type Pace = () => Promise<void> | undefined;

export function pacer(): Pace {
  let since = performance.now();
  return () => {
    if (performance.now() - since < SLICE_MS) return undefined;
    return setImmediate().then(() => {
      since = performance.now();
    });
  };
}

/** The items, with a pause whenever the loop over them has run for a few milliseconds. */
export async function* paced<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  const pause = pacer();
  for (const item of items) {
    yield item;
    await pause();
  }
}

/** As a loop over `paced`, for steps so many and so short that a promise for each would cost as much as they do. */
export async function eachPaced<Item>(
  items: Iterable<Item>,
  step: (item: Item) => Promise<void> | void,
): Promise<void> {
  const pause = pacer();
  for (const item of items) {
    const wait = step(item) ?? pause();
    if (wait) await wait;
  }
}
