import { shellQuote } from "../../kit/shell-words.ts";

/** fish reads a backslash inside single quotes as an escape, and a tab is copied from a screen as spaces. */
const OUTSIDE_QUOTES: ReadonlyMap<string, string> = new Map([
  ["\\", "\\\\"],
  ["\t", `"$(printf '\\t')"`],
]);

/** Quotes a word so that it survives being copied from the screen into bash, zsh or fish. */
export function pasteable(word: string): string {
  const pieces = word.split(/([\\\t])/).filter(Boolean);
  return pieces.map((piece) => OUTSIDE_QUOTES.get(piece) ?? shellQuote(piece)).join("") || "''";
}
