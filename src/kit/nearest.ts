import { distance } from "fastest-levenshtein";

/** The candidate that `word` is most likely a slip for, if one is within `limit` edits. */
export function nearest(
  word: string,
  candidates: Iterable<string>,
  limit = Math.max(2, word.length / 3),
): string | undefined {
  let best: string | undefined;
  let fewest = Math.floor(limit) + 1;
  for (const candidate of candidates) {
    const edits = distance(word, candidate);
    if (edits < fewest) [best, fewest] = [candidate, edits];
  }
  return best;
}

/** ` Did you mean X?`, or nothing. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const guess = nearest(word, candidates);
  return guess ? ` Did you mean ${guess}?` : "";
}
