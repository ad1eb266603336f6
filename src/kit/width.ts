import { getSegmenter, visibleWidth } from "@mariozechner/pi-tui/dist/utils.js";

export const STYLES = /\x1b\[[\d;:]*m/g;

// One cell a character, never part of a cluster: Latin, Greek, Cyrillic, punctuation and the marks that clai draws.
const NARROW =
  /^[\x20-\x7e\xa0-\xac\xae-\u02ff\u0370-\u0482\u2010-\u2027\u2190-\u22ff\u2400-\u2426\u2500-\u25fc\u2713\u2717\u276f\u2800-\u28ff]*$/;
const WIDE = /^[\u3041-\u3096\u30a1-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff60]$/;
const SEGMENT_CHUNK = 256;

/** Terminal cells that a line takes. Colours count for nothing. */
export function textWidth(line: string): number {
  const text = line.includes("\x1b") ? line.replace(STYLES, "") : line;
  if (NARROW.test(text)) return text.length;
  let width = 0;
  for (const cluster of clusters(text)) width += clusterWidth(cluster);
  return width;
}

/**
 * Cuts a line to a width, marking the cut.
 * @example truncate("한국어 label", 5) // "한국…"
 */
export function truncate(line: string, width: number, mark = "…"): string {
  if (line.length <= width * 8 && textWidth(line) <= width) return line;
  if (width < mark.length) return "";
  const pieces = cut(line, width, width);
  const first = pieces.next().value ?? "";
  if (pieces.next().done && textWidth(first) <= width) return first;
  const head = cut(first, width - mark.length, width).next().value ?? "";
  return head + mark + (head.includes("\x1b") ? "\x1b[0m" : "");
}

/** Pads a line with spaces to a width. */
export function pad(line: string, width: number): string {
  return line + " ".repeat(Math.max(0, width - textWidth(line)));
}

/** Cuts a line into pieces of at most `width` cells, the first of at most `firstWidth`. */
export function* cut(line: string, firstWidth: number, width: number): Generator<string, undefined> {
  let [piece, room] = ["", firstWidth];
  for (const [run] of line.matchAll(/\x1b\[[\d;:]*m|[^\x1b]+/g)) {
    if (run[0] === "\x1b") {
      piece += run;
      continue;
    }
    for (const cluster of NARROW.test(run) ? run : clusters(run)) {
      const cells = clusterWidth(cluster);
      if (cells > room) {
        yield piece;
        [piece, room] = ["", width];
      }
      piece += cluster;
      room -= cells;
    }
  }
  yield piece;
}

function clusterWidth(cluster: string): number {
  if (cluster.length === 1 && (cluster < "\x7f" || NARROW.test(cluster))) return 1;
  return WIDE.test(cluster) ? 2 : visibleWidth(cluster);
}

/** `Intl.Segmenter` is quadratic on long text, so it gets a little at a time. */
function* clusters(text: string): Generator<string> {
  for (let start = 0; start < text.length; ) {
    const end = start + SEGMENT_CHUNK;
    const chunk = text.slice(start, (text.codePointAt(end - 1) ?? 0) > 0xffff ? end + 1 : end);
    const found = Array.from(getSegmenter().segment(chunk), ({ segment }) => segment);
    if (start + chunk.length < text.length && found.length > 1) found.pop();
    for (const cluster of found) {
      start += cluster.length;
      yield cluster;
    }
  }
}
