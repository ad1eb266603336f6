import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Roots } from "clai";

const MAX_LENGTH = 20_000;
const STARTS_AS_PATH = /^\s*["'[<(]?(\/|~\/|file:\/\/)/;
/** One word as a shell or a file manager spells it. */
const WORD = /\[[^\]\n]+\]|<[^>\n]+>|(?:'[^'\n]*'|"[^"\n]*"|\\.|\S)+/g;

/** The real paths in a text that is nothing but absolute paths, all of which exist. Otherwise none. */
export function droppedPaths(text: string, roots: Roots): string[] {
  if (text.length > MAX_LENGTH || !STARTS_AS_PATH.test(text)) return [];
  const paths: string[] = [];
  for (const line of text.trim().split(/\s*\n\s*/)) {
    // Some terminals leave spaces as they are, so the whole line is tried first.
    const whole = existing(line, roots);
    for (const path of whole ? [whole] : (line.match(WORD) ?? []).map((word) => existing(word, roots))) {
      if (!path) return [];
      paths.push(path);
    }
  }
  return paths;
}

function existing(word: string, roots: Roots): string | undefined {
  const inner = word.replace(/^(?:\[(.*)\]|<(.*)>|\((.*)\))$/, "$1$2$3");
  const unquoted = inner.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, "$1$2$3");
  for (const spelling of new Set([inner, unquoted])) {
    try {
      const path = spelling.startsWith("file://") ? fileURLToPath(spelling) : spelling;
      // Slashes alone are a comment or a command, not the root folder.
      if (/^~?\/+[^/]/.test(path) && existsSync(roots.real(path))) return roots.real(path);
    } catch {
      // Too long, or a URL of another host: no path of this machine.
    }
  }
  return undefined;
}
