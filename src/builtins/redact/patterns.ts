import type { Range } from "./secretlint.ts";

/** Each kind of value, by the word in its placeholder. */
export const KINDS = {
  SECRET: "a secret",
  KEY: "a private key",
  EMAIL: "an e-mail address",
  PHONE: "a phone number",
  CARD: "a card number",
  NAME: "a name",
} as const;
export type Kind = keyof typeof KINDS;

export interface Pattern {
  readonly kind: Kind;
  /** The value is its first group, or else the whole match. Repeats are bounded or anchored, so time stays linear. */
  readonly regex: RegExp;
  accepts?(value: string): boolean;
}

const SECRET_NAME = "(?:(?:api|access|secret|private|account)[_-]?key|secret|token|passw(?:or)?d)";
const looksRandom = (value: string) => /\d/.test(value) && /[a-z]/i.test(value);
const digitsOf = (value: string) => [...value.replace(/\D/g, "")].map(Number);

/** Personal data, and the secrets that secretlint's preset has no rule for. */
export const PATTERNS: readonly Pattern[] = [
  { kind: "SECRET", regex: /\b(?:sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|whsec_\w{24,})/dg, accepts: looksRandom },
  { kind: "SECRET", regex: /\b(?:AIza[\w-]{35}|ya29\.[\w-]{20,}|gh[pousr]_\w{30,})/dg },
  { kind: "SECRET", regex: /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}/dg },
  { kind: "SECRET", regex: /\bBearer ([\w.~+/=-]{12,})/dg, accepts: looksRandom },
  { kind: "SECRET", regex: /\bauthorization["']?: ?["']?(?:basic|bearer|token) ([\w.~+/=-]{8,})/dgi },
  { kind: "SECRET", regex: /:\/\/[^\s:/@]{0,100}:([^\s/@${<][^\s/@]{2,200})@/dg },
  { kind: "SECRET", regex: /(?:_KEY|SECRET|TOKEN|PASSWORD|PASSWD|_PASS)=["']?([^\s"'`$<{(][^\s"'`]{5,})/dg },
  { kind: "SECRET", regex: /passw(?:or)?d["']? {0,3}[:=] {0,3}["']([^\s"'$<{][^\n"']{5,200})["']/dgi },
  {
    kind: "SECRET",
    regex: new RegExp(`${SECRET_NAME}["']? {0,3}[:=] {0,3}["']?([\\w+/=~!@#%^*-]{8,500})(?=[\\s"',;&\\\\]|$)`, "dgi"),
    accepts: looksRandom,
  },
  {
    kind: "EMAIL",
    regex: /(?<![\p{L}\d_])[\p{L}\d_][\p{L}\d_.%+-]{0,63}@(?:[\p{L}\d-]{1,63}\.){1,8}\p{L}{2,24}/dgu,
    accepts: (value) => !/^git@|@\dx\.\w+$/.test(value),
  },
  {
    kind: "CARD",
    regex: /(?<![\w.-])[2-6]\d{3}(?:\d{10,15}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})(?!\w|[.-]\d)/dg,
    accepts: passesLuhn,
  },
  {
    kind: "PHONE",
    regex: /(?<![\w+])\+[1-9](?:[ .-]?\(?\d\)?){7,14}(?!\w)/dg,
    // Not a signed decimal, nor a date that a diff adds.
    accepts: (value) => !/^\+(\d+\.\d+$|\d{4}-\d\d-\d\d)/.test(value),
  },
  {
    kind: "PHONE",
    regex: /(?<![\w.-])(?:1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]|\d{3}-\d{3}-|\d{3}\.\d{3}\.)\d{4}(?!\w|[.-]\d)/dg,
  },
  { kind: "PHONE", regex: /(?<![\w.-]|\d )0[1-9]\d{1,3} \d{3,4} ?\d{3,4}(?!\w|[ .-]\d)/dg },
];

export const TITLED_NAME: Pattern = {
  kind: "NAME",
  regex:
    /\b(?:Mrs?|Ms|Mx|Miss|Dr|Prof|Professor|Sir|Dame|Rev)\.? ((?:\p{Lu}\. ?){0,3}\p{Lu}[\p{L}'’-]{0,40}\p{L}(?: (?:(?:van|von|de|der|da|di|la|bin) ){0,2}\p{Lu}[\p{L}'’-]{0,40}\p{L}){0,2})/dgu,
};

export function matches({ regex, accepts }: Pattern, text: string): Range[] {
  return [...text.matchAll(regex)].flatMap(({ indices }) => {
    const range = indices?.[1] ?? indices?.[0];
    return range && (accepts?.(text.slice(...range)) ?? true) ? [range] : [];
  });
}

/**
 * The lines of private keys, even of one whose start or end is cut off. Each line is a value of its own, since a
 * tool may have put a number or a path before it that must not be written back.
 */
export function privateKeyLines(text: string): Range[] {
  const ranges: Range[] = [];
  const collect = (from: number, to: number) => {
    let afterFullLine = false;
    for (const { 0: run, index } of text.slice(from, to).matchAll(/(?<!\\)[A-Za-z0-9+/=]{4,}/g)) {
      const end = from + index + run.length;
      if (!/^[\s\\"']?$/.test(text.charAt(end))) continue;
      if (run.length >= 40 || afterFullLine) ranges.push([from + index, end]);
      afterFullLine = run.length >= 40;
    }
  };
  let [from, open] = [0, false];
  for (const { 0: marker, 1: edge, index } of text.matchAll(/-----(BEGIN|END)[A-Z0-9 ]{0,20}PRIVATE KEY/g)) {
    if (open || edge === "END") collect(from, index);
    [from, open] = [index + marker.length, edge === "BEGIN"];
  }
  if (open) collect(from, text.length);
  return ranges;
}

function passesLuhn(value: string): boolean {
  const weighted = digitsOf(value)
    .reverse()
    .map((digit, place) => (place % 2 ? ((digit * 2) % 10) + Math.floor(digit / 5) : digit));
  return weighted.reduce((sum, digit) => sum + digit) % 10 === 0;
}
