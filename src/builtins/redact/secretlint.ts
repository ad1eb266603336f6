import { rules } from "@secretlint/secretlint-rule-preset-recommend";

export type Range = readonly [start: number, end: number];

/**
 * `filter-comments` would let a comment in the text turn detection off, `gcp` reads files by their name, and
 * `privatekey` misses a key whose lines are numbered.
 */
const LEFT_OUT = /-(filter-comments|gcp|privatekey)$/;

/** The part of a rule's interface that the others use. They are all synchronous. */
interface Rule {
  create(context: object, options: object): { file?(source: object): void };
}

/** Runs secretlint's rules directly: its core keeps a profiler entry for every call, for the life of the process. */
export function secretlintScanner(): (text: string) => Range[] {
  let [content, found]: [string, Range[]] = ["", []];
  const context = {
    sharedOptions: {},
    createTranslator: () => (_id: string, data: object) => Object.values(data ?? {}),
    report({ message: values, range: [start, end] }: { message: string[]; range: Range }) {
      // Some rules give the start of `NAME=value` with the length of the value alone.
      const value = values.find((item) => item.length === end - start) ?? "";
      const at = Math.max(start, content.indexOf(value, start));
      found.push([at, at + end - start]);
    },
  };
  const scanners = rules
    .filter(({ meta }) => !LEFT_OUT.test(meta.id))
    .map((rule) => (rule as unknown as Rule).create(context, { enableIDScanRule: true }));
  return (text) => {
    [content, found] = [text, []];
    for (const scanner of scanners) scanner.file?.({ content, filePath: "text", ext: "" });
    return found;
  };
}
