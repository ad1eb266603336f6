import { hasText, withoutBlankEnds } from "./lines.ts";

/**
 * The screen from its first new line down. Lines are counted, so the second answer to one question is new too.
 * @param headerLines Lines at the top that change by themselves.
 * @example diffScreens("a", "a\n \nz\n ") // "z"
 */
export function diffScreens(baseline: string, screen: string, headerLines = 0): string {
  const unseen = new Map<string, number>();
  for (const line of baseline.split("\n")) unseen.set(line, (unseen.get(line) ?? 0) + 1);
  const lines = screen.split("\n");
  const first = lines.findIndex((line, index) => {
    const left = unseen.get(line) ?? 0;
    unseen.set(line, left - 1);
    return index >= headerLines && left <= 0 && hasText(line);
  });
  return first < 0 ? "" : withoutBlankEnds(lines.slice(first)).join("\n");
}
