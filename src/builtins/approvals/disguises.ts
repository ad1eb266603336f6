import { basename } from "node:path";
import type { Word } from "./bash/word.ts";

/** Programs that run the command which their arguments spell. */
const WRAPPERS =
  /^(builtin|busybox|command|coproc|doas|env|exec|find|ionice|nice|nohup|npx|setsid|stdbuf|sudo|time|timeout|watch|xargs)$/;
const SHELLS = /^(ba|da|k|z)?sh$/;
const MAX_WRAPPER_WORDS = 40;

/** The commands that a deny rule should see in one: without the program's folder, a wrapper, or git's own options. */
export function readingsOf(words: readonly Word[]): Word[][] {
  const wraps = WRAPPERS.test(basename(words[0]?.value ?? ""));
  return tails(words, wraps).flatMap(([first, ...args]) => {
    if (first?.kind !== "literal") return [];
    const program = { ...first, value: basename(first.value) };
    const skipsOptions = program.value === "git" && (args[0]?.value.startsWith("-") ?? false);
    return [[first, ...args], ...tails(args, skipsOptions).map((rest) => [program, ...rest])];
  });
}

/** The words that a command hands to a shell as a script. */
export function scriptOf([program, ...args]: readonly Word[]): readonly Word[] {
  if (program?.value === "eval") return args;
  const flag = SHELLS.test(program?.value ?? "") ? args.findIndex(({ value }) => /^-[a-z]*c[a-z]*$/.test(value)) : -1;
  return flag < 0 ? [] : args.slice(flag + 1, flag + 2);
}

function tails(words: readonly Word[], all: boolean): (readonly Word[])[] {
  return all ? words.slice(0, MAX_WRAPPER_WORDS).map((_, start) => words.slice(start)) : [words];
}
