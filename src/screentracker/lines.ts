const WHITESPACE = " \t\n\r\f\v";

/** One of the six ASCII spaces. A no-break space makes a line blank, but is not one of these. */
export function isWhitespace(character: string): boolean {
  return WHITESPACE.includes(character);
}

export function trimWhitespace(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && isWhitespace(text.charAt(start))) start++;
  while (end > start && isWhitespace(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

export function hasText(line: string): boolean {
  return line.trim() !== "";
}

export function withoutBlankEnds(lines: readonly string[]): string[] {
  return lines.slice(lines.findIndex(hasText), lines.findLastIndex(hasText) + 1);
}
