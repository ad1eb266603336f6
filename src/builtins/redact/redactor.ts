import { createHmac } from "node:crypto";
import { KINDS, type Kind, matches, PATTERNS, type Pattern, privateKeyLines, TITLED_NAME } from "./patterns.ts";
import { type Range, secretlintScanner } from "./secretlint.ts";

/** One word, so that it means the same in a regex, in JSON and in Markdown. */
export const PLACEHOLDER = /(REDACTED_[A-Z]{3,6}_[0-9a-f]{10})/g;

interface Found {
  readonly kind: Kind;
  readonly start: number;
  end: number;
}

/** Swaps values for placeholders and back. Values are held in memory alone: a resume finds them again in the history. */
export class Redactor {
  private readonly values = new Map<string, string>();
  /** Values that only their surroundings gave away, to be known wherever else they turn up. */
  private readonly learned = new Map<string, Kind>();
  private readonly secretlint = secretlintScanner();
  private readonly patterns: readonly Pattern[];

  /** Without `salt`, a provider could find a phone number from its placeholder by trying them all. */
  constructor(
    private readonly salt: string,
    options: { names: boolean; env: Readonly<Record<string, string | undefined>> },
  ) {
    this.patterns = options.names ? [...PATTERNS, TITLED_NAME] : PATTERNS;
    for (const [name, value = ""] of Object.entries(options.env)) {
      if (/(_KEY|SECRET|TOKEN|PASSWORD)$/.test(name) && !/^[/~]/.test(value)) this.learn(value, "SECRET");
    }
  }

  redact(text: string): string {
    return text
      .split(PLACEHOLDER)
      .map((piece, at) => (at % 2 ? piece : this.redactPiece(piece)))
      .join("");
  }

  /** What a text holds, in words, or undefined when it is clean. */
  describe(text: string): string | undefined {
    const found = text.split(PLACEHOLDER).flatMap((piece, at) => (at % 2 ? [] : this.find(piece)));
    return [...new Set(found.map(({ kind }) => KINDS[kind]))].join(" and ") || undefined;
  }

  /** Leaves in place the placeholders that it does not know. */
  restore(text: string): string {
    return text.replace(PLACEHOLDER, (placeholder) => this.values.get(placeholder) ?? placeholder);
  }

  private redactPiece(text: string): string {
    let [result, done] = ["", 0];
    for (const { kind, start, end } of this.find(text)) {
      const value = text.slice(start, end);
      const placeholder = `REDACTED_${kind}_${createHmac("sha256", this.salt).update(value).digest("hex").slice(0, 10)}`;
      this.values.set(placeholder, value);
      result += text.slice(done, start) + placeholder;
      done = end;
    }
    return result + text.slice(done);
  }

  /** In order, with those that overlap made one. */
  private find(text: string): Found[] {
    const tag = (kind: Kind, ranges: Range[]) => ranges.map(([start, end]): Found => ({ kind, start, end }));
    const found = [
      ...tag("KEY", privateKeyLines(text)),
      ...tag("SECRET", this.secretlint(text)),
      ...this.patterns.flatMap((pattern) => tag(pattern.kind, matches(pattern, text))),
    ];
    for (const { kind, start, end } of found) this.learn(text.slice(start, end), kind);
    for (const [value, kind] of this.learned) {
      for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length)) {
        const end = start + value.length;
        const inWord = kind === "NAME" && /\p{L}/u.test(text.charAt(start - 1) + text.charAt(end));
        if (!inWord) found.push({ kind, start, end });
      }
    }
    const merged: Found[] = [];
    for (const next of found.sort((a, b) => a.start - b.start)) {
      const last = merged.at(-1);
      if (last && next.start < last.end) last.end = Math.max(last.end, next.end);
      else merged.push(next);
    }
    return merged;
  }

  private learn(value: string, kind: Kind): void {
    // A password such as "postgres" is also a word, which must stay readable elsewhere.
    const distinctive = value.length >= (/\d/.test(value) ? 8 : 16);
    if (kind === "NAME" || ((kind === "SECRET" || kind === "KEY") && distinctive)) this.learned.set(value, kind);
  }
}
