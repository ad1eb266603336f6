import { decodeText } from "clai";
import { paced } from "clai/unstable";
import { diffArrays } from "diff/lib/diff/array.js";
import { type CountedChange, type Lines, piecesOf, type Store } from "./store.ts";
import { type Change, type FileVersion, renamesIn, type Version } from "./version.ts";

/** Past these, lines are counted without regard to their order, so that a huge turn keeps nobody waiting. */
const EXACT = { turnMs: 300, fileMs: 30, bytes: 512 * 1024 };
const BINARY: Lines = { added: 0, removed: 0, binary: true };
const LINE = /[^\n]*\n|[^\n]+/g;

/** Both sides as text. Undefined when either is binary or was not kept. */
export function textsOf(store: Store, before: Version, after: Version): [string, string] | undefined {
  const [old, now] = [before, after].map((version) => {
    const content = store.content(version);
    return content && decodeText(content)?.text;
  });
  return old === undefined || now === undefined ? undefined : [old, now];
}

/** Adds the numbers of lines added and removed to the changes that lack them. */
export async function count(store: Store, changes: readonly (Change | CountedChange)[]): Promise<CountedChange[]> {
  const deadline = performance.now() + EXACT.turnMs;
  const renames = renamesIn(changes);
  const origins = new Map(changes.filter(({ path }) => renames.has(path)).map(({ path, before }) => [path, before]));
  const counted: CountedChange[] = [];
  for await (const change of paced(changes)) {
    const lines =
      "added" in change ? change : { ...change, ...(await between(store, change.before, change.after, deadline)) };
    const origin = lines.edited || change.from === undefined ? undefined : origins.get(change.from);
    counted.push(origin ? { ...lines, edited: await between(store, origin, change.after, deadline) } : lines);
  }
  return counted;
}

async function between(store: Store, before: Version, after: Version, deadline: number): Promise<Lines> {
  if (before?.id === after?.id) return { added: 0, removed: 0 };
  const [oldSize, newSize] = [before, after].map((version) => (version ? store.sizeOf(version) : 0));
  if (oldSize === undefined || newSize === undefined) return BINARY;
  if (Math.max(oldSize, newSize) > EXACT.bytes) return large(store, before, after);
  const texts = textsOf(store, before, after);
  if (!texts) return BINARY;
  const [old = [], now = []] = texts.map((text): string[] => text.match(LINE) ?? []);
  if (old.length === 0 || now.length === 0) return { added: now.length, removed: old.length };
  const parts = performance.now() < deadline ? diffArrays(old, now, { timeout: EXACT.fileMs }) : undefined;
  if (!parts) return new Tally().old(old).new(now).lines();
  const total = (side: "added" | "removed") => parts.reduce((sum, part) => sum + (part[side] ? part.count : 0), 0);
  return { added: total("added"), removed: total("removed") };
}

/** Reads a piece at a time. With only one side, lines need not even be told apart. */
async function large(store: Store, before: Version, after: Version): Promise<Lines> {
  const tally = new Tally();
  let lines = 0;
  const read = async (version: FileVersion, side: "old" | "new"): Promise<boolean> => {
    let rest: string | undefined;
    for await (const piece of piecesOf(store.fileOf(version.id), Infinity)) {
      if (rest === undefined && piece.subarray(0, 8192).includes(0)) return false;
      const parts = piece.toString("latin1").split("\n");
      parts[0] = (rest ?? "") + parts[0];
      rest = parts.pop();
      lines += parts.length;
      if (before && after) tally[side](parts);
    }
    if (rest) {
      tally[side]([rest]);
      lines++;
    }
    return true;
  };
  if ((before && !(await read(before, "old"))) || (after && !(await read(after, "new")))) return BINARY;
  if (before && after) return tally.lines();
  return after ? { added: lines, removed: 0 } : { added: 0, removed: lines };
}

/** Counts lines without regard to their order. All the old lines come first. */
class Tally {
  private readonly unmatched = new Map<string, number>();
  private added = 0;
  private removed = 0;

  old(lines: readonly string[]): this {
    for (const line of lines) this.unmatched.set(line, (this.unmatched.get(line) ?? 0) + 1);
    this.removed += lines.length;
    return this;
  }

  new(lines: readonly string[]): this {
    for (const line of lines) {
      const left = this.unmatched.get(line);
      if (left) {
        this.unmatched.set(line, left - 1);
        this.removed--;
      } else this.added++;
    }
    return this;
  }

  lines(): Lines {
    return { added: this.added, removed: this.removed };
  }
}
