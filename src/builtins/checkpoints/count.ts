import { decodeText, diffStats, unifiedDiff } from "clai";
import type { CountedChange, Store } from "./store.ts";
import type { Change } from "./version.ts";

/** Past this, lines are counted without regard to their order, so that a huge turn does not keep the user waiting. */
const EXACT_FOR_MS = 300;

/** Both sides as text. Undefined when either is binary or was not kept. */
export function textsOf(store: Store, { before, after }: Change): [string, string] | undefined {
  const [old, now] = [before, after].map((version) => {
    const content = store.content(version);
    return content && decodeText(content)?.text;
  });
  return old === undefined || now === undefined ? undefined : [old, now];
}

/** Adds the numbers of lines added and removed to the changes that lack them. */
export async function count(store: Store, changes: readonly (Change | CountedChange)[]): Promise<CountedChange[]> {
  const deadline = performance.now() + EXACT_FOR_MS;
  const counted: CountedChange[] = [];
  for (const change of changes) {
    if ("added" in change) {
      counted.push(change);
      continue;
    }
    const texts = textsOf(store, change);
    if (!texts) counted.push({ ...change, added: 0, removed: 0, binary: true });
    else if (texts.includes("") || performance.now() > deadline) counted.push({ ...change, ...unordered(...texts) });
    else counted.push({ ...change, ...diffStats(await unifiedDiff(...texts)) });
  }
  return counted;
}

function unordered(before: string, after: string): { added: number; removed: number } {
  const surplus = new Map<string, number>();
  const tally = (text: string, step: number) => {
    for (const line of text.match(/[^\n]*\n|[^\n]+/g) ?? []) surplus.set(line, (surplus.get(line) ?? 0) + step);
  };
  tally(after, 1);
  tally(before, -1);
  const total = (sign: number) => [...surplus.values()].reduce((sum, value) => sum + Math.max(0, sign * value), 0);
  return { added: total(1), removed: total(-1) };
}
