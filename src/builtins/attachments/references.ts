import type { Roots } from "clai";
import type { Lines } from "./lines.ts";
import { type Located, locate } from "./located.ts";

/** An `@` inside a word, as in an e-mail address, is no reference. */
const REFERENCE = /(?<![^\s([{])@(?:"([^"\n]+)(?:"([:#]L?\d\S*)?)?|((?:\\ |\S)+))/g;
/** In fenced code an `@` is a decorator or a hunk's header. */
const FENCED = /^```.*?(^```|$(?![\s\S]))/gms;
const PUNCTUATION = /[.,;:!?)\]}'"]$/;
const AFTER_NAME = /('s|[:#]L?\d+([-–:,C]L?\d+)*)$/;
const LINES = /^[:#]L?(\d+)(?:[:C]\d+)?(?:[-–]L?(\d+))?/;
const MAX_PATH = 1024;

/** A file, and the lines that follow its name. */
export interface Reference extends Located {
  readonly lines?: Lines;
}

/** The files that a text names as `@path` or `@"a b"`. A word that names nothing is let be. */
export function referencedFiles(text: string, roots: Roots): Reference[] {
  const found = [...text.replace(FENCED, "").matchAll(REFERENCE)];
  const names = new Set(
    found.map(([, quoted, place = "", bare = ""]) => (quoted ? quoted + place : bare.replaceAll("\\ ", " "))),
  );
  return [...names].flatMap((name) => (name.length <= MAX_PATH && existing(name, roots)) || []);
}

/** The name as it stands, or else without the punctuation of its sentence or a place in it, such as `:12:5` or `#L10-20`. */
function existing(name: string, roots: Roots): Reference | undefined {
  try {
    const file = name && locate(name, roots);
    if (file) return file;
  } catch {
    // Too long for a name, a loop of links, or a folder that is closed to us.
    return undefined;
  }
  const shorter = PUNCTUATION.test(name) ? name.slice(0, -1) : name.replace(AFTER_NAME, "");
  const file = shorter === name ? undefined : existing(shorter, roots);
  const [, first, last] = LINES.exec(name.slice(shorter.length)) ?? [];
  return file && first ? { ...file, lines: { first: Number(first), last: last ? Number(last) : undefined } } : file;
}
