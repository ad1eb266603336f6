import { statSync } from "node:fs";
import { MAX_PICTURE_BYTES, type Roots } from "clai";

const PICTURE = /\.(png|jpe?g|gif|webp|avif|svg)$/i;
const MAX_PATH = 1024;
const MAX_CANDIDATES = 200;
/** The file system's clock is coarser than ours. */
const CLOCK_SLACK_MS = 20;

/** The picture files that the texts name and that were written since a moment, as real paths. */
export function writtenPictures(texts: readonly string[], sinceMs: number, roots: Roots): string[] {
  // A path is a whole text, a line, a quotation or a word.
  const pieces = texts.flatMap((text) => [...text.split(/["'\n]/), ...text.split(/[\s"'`=<>()|;,]/)]);
  const names = pieces.filter((piece) => piece.length <= MAX_PATH).map((piece) => piece.trim().replace(/[.:]$/, ""));
  const candidates = [...new Set(names.filter((name) => PICTURE.test(name)))].slice(0, MAX_CANDIDATES);
  const paths = candidates.flatMap((name) => {
    try {
      const path = roots.real(name);
      const stats = statSync(path);
      return stats.isFile() && stats.size <= MAX_PICTURE_BYTES && stats.mtimeMs >= sinceMs - CLOCK_SLACK_MS ? path : [];
    } catch {
      return [];
    }
  });
  return [...new Set(paths)];
}
