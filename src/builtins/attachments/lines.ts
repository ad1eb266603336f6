/** Line numbers from 1. Without `last`, the user pointed at one line. */
export interface Lines {
  readonly first: number;
  readonly last?: number;
}

/** On each side of a line that was pointed at. */
const CONTEXT_LINES = 100;

/** The lines that were named, or those round a single one, and which they are. */
export function excerpt(text: string, { first, last }: Lines): { text: string; place: string } {
  const all = text.replace(/\r?\n$/, "").split("\n");
  const [low, high] = [Math.min(first, last ?? first), Math.max(first, last ?? first)];
  if (low > all.length) throw new Error(`It has no line ${low}: its last is ${all.length}.`);
  const margin = last === undefined ? CONTEXT_LINES : 0;
  const [from, to] = [Math.max(1, low - margin), Math.min(all.length, Math.max(1, high + margin))];
  return { text: all.slice(from - 1, to).join("\n"), place: `lines ${from}-${to} of ${all.length}` };
}
