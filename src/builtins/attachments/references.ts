import type { Roots } from "clai";
import type { Lines } from "./lines.ts";
import { type Located, locate } from "./located.ts";

/** An `@` inside a word, as in an e-mail address, is no reference. Nor is one in quotes, as in `from "@/lib"`. */
const REFERENCE =
  /(?<![^\s([{,;])@(?:(?:["“]([^"”\n]+)["”]?|['‘]([^'’@\n]+)['’])([:#]L?\d(?:(?![,;]@)\S)*)?|((?:\\ |(?![,;]@)\S)+))/g;
/** In fenced code an `@` is a decorator or a hunk's header. */
const FENCED = /^```.*?(^```|$(?![\s\S]))/gms;
const PUNCTUATION = /[.,;:!?)\]}'"’”]$/;
const AFTER_NAME = /(['’]s|[:#]L?\d+([-–:,C]L?\d+)*[-–]?)$/;
const LINES = /[:#,]L?(\d+)(?:[:C]\d+)?(?:([-–])L?(\d*)(?:[:C]\d+)?)?/gy;
const MAX_PATH = 1024;

/** A file, and the lines that follow its name. */
export interface Reference extends Located {
  readonly lines?: Lines;
}

/** The files that a text names as `@path` or `@"a b"`. A word that names nothing is let be. */
export function referencedFiles(text: string, roots: Roots): Reference[] {
  const found = [...text.replace(FENCED, "").matchAll(REFERENCE)];
  const names = new Set(
    found.map(([, double, single, place = "", bare]) => bare?.replaceAll("\\ ", " ") ?? `${double ?? single}${place}`),
  );
  return [...names].flatMap((name) => (name.length <= MAX_PATH ? existing(name, roots) : []));
}

/** The name as it stands, or else without the punctuation of its sentence or a place in it, such as `:12:5` or `#L10-20`. */
function existing(name: string, roots: Roots): Reference[] {
  try {
    const file = name && locate(name, roots);
    if (file) return [file];
  } catch {
    // Too long for a name, a loop of links, or a folder that is closed to us.
    return [];
  }
  const shorter = PUNCTUATION.test(name) ? name.slice(0, -1) : name.replace(AFTER_NAME, "");
  const found = shorter === name ? [] : existing(shorter, roots);
  const [file] = found;
  const places = linesIn(name.slice(shorter.length));
  return file && places.length > 0 ? places.map((lines) => ({ ...file, lines })) : found;
}

/** `:28-` runs to the file's end, and `:3-4,9` is two places. With no range, a comma comes before a column. */
function linesIn(place: string): Lines[] {
  const parts = [...place.matchAll(LINES)];
  if (!parts.some(([, , dash]) => dash)) return parts.slice(0, 1).map(([, first]) => ({ first: Number(first) }));
  return parts.map(([, first, dash, last]) => ({
    first: Number(first),
    last: Number(dash ? last || Infinity : first),
  }));
}
