/**
 * Keeps the head and the tail of a long text, at line ends where it can, and says how much is left out.
 * @example clip(output, call.outputLimit, "read the rest in build.log")
 */
export function clip(text: string, limit: number, hint?: string): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  return joinEnds(text.slice(0, half), text.slice(text.length - half), text.length, hint);
}

/** As `clip`, for a text of `total` characters of which only the two ends were kept. */
export function joinEnds(head: string, tail: string, total: number, hint?: string): string {
  const [headEnd, tailStart] = [head.lastIndexOf("\n"), tail.indexOf("\n")];
  const start = headEnd > head.length / 2 ? head.slice(0, headEnd) : head;
  const end = tailStart >= 0 && tailStart < tail.length / 2 ? tail.slice(tailStart + 1) : tail;
  const gap = `[… ${total - start.length - end.length} characters left out${hint ? `; ${hint}` : ""} …]`;
  return `${start}\n${gap}\n${end}`.toWellFormed();
}

/** The text on one line, cut to a length. */
export function oneLine(text: string, limit = 120): string {
  const line = text
    .slice(0, limit * 8)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > limit ? `${line.slice(0, limit - 1).toWellFormed()}…` : line;
}
