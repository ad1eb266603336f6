import { isWhitespace } from "./lines.ts";

const NEEDLE_LENGTH = 6;
const WINDOW_LINES = 6;
const WINDOW_LENGTH = 25;
/** How many characters the echo may gain (a box's edges) or lose between two that match. */
const REACH = 5;

interface Placed {
  readonly character: string;
  readonly line: number;
}

/** The line on which the echo of the user's message ends, or undefined when the text does not open with one. */
export function findEchoEnd(lines: readonly string[], userMessage: string): number | undefined {
  const typed = flatten(userMessage.split("\n"), Number.POSITIVE_INFINITY);
  const needle = typed.slice(0, NEEDLE_LENGTH).filter(({ line }) => line === 0);
  if (needle.length === 0) return undefined;

  const opening = Math.max(flatten(lines.slice(0, WINDOW_LINES), Number.POSITIVE_INFINITY).length, WINDOW_LENGTH);
  // The walk can get no further, however long the reply is.
  const shown = flatten(lines, opening + (typed.length + 1) * REACH);
  const window = shown.slice(0, opening);
  const start = window.findIndex((_, at) =>
    needle.every(({ character }, offset) => window[at + offset]?.character === character),
  );
  if (start < 0) return undefined;

  let match: Match = [0, start];
  for (let next: Match | undefined = match; next; next = nextMatch(typed, shown, match)) match = next;
  return shown[match[1]]?.line;
}

/**
 * For a REPL that runs each line as it arrives, so that output stands between the echoes.
 * Undefined unless every line of the message is found.
 */
export function removeLineEchoes(lines: readonly string[], userMessage: string): string[] | undefined {
  const typed = userMessage.split("\n").map((line) => line.trim());
  let found = 0;
  const kept = lines.filter((line) => {
    const next = typed[found];
    // All that an empty line leaves is a prompt.
    const isEcho = next !== undefined && (next ? line.endsWith(next) : /^$|([$#%>]|\.\.\.)$/.test(line));
    if (isEcho) found++;
    return !isEcho;
  });
  return found === typed.length ? kept : undefined;
}

type Match = readonly [inTyped: number, inShown: number];

function nextMatch(
  typed: readonly Placed[],
  shown: readonly Placed[],
  [fromTyped, fromShown]: Match,
): Match | undefined {
  for (let inTyped = fromTyped + 1; inTyped <= fromTyped + REACH; inTyped++) {
    for (let inShown = fromShown + 1; inShown <= fromShown + REACH; inShown++) {
      const [wanted, found] = [typed[inTyped], shown[inShown]];
      if (!wanted || !found) return undefined;
      if (wanted.character === found.character) return [inTyped, inShown];
    }
  }
  return undefined;
}

/** Code points without whitespace, since an agent wraps and indents its echo. Stops at a line's end past `enough`. */
function flatten(lines: readonly string[], enough: number): Placed[] {
  const placed: Placed[] = [];
  for (const [line, text] of lines.entries()) {
    if (placed.length > enough) break;
    for (const character of text) if (!isWhitespace(character)) placed.push({ character, line });
  }
  return placed;
}
