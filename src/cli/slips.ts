import { UsageError } from "../kit/errors.ts";
import { nearest } from "../kit/nearest.ts";
import type { Declaring } from "./flags.ts";
import { subcommandsOf } from "./parse.ts";

/** Subcommands of other programs that are flags here. Each is also a prompt that someone may mean. */
const FLAGS_HERE = ["help", "version", "resume"];

/** Other agents' names for the shell's own flags. */
const SOUGHT_AS = new Map([
  ["--output-format", "--json or --json-stream"],
  ["--print", "-p"],
  ["--max-turns", "--max-steps <count>"],
  ["--add-dir", "--root .,<folder>"],
  ["--append-system-prompt", "--instructions <text>"],
  ["-m", "--model <provider:name>"],
  ["-r", "--resume [id]"],
]);
/** Other agents' subcommands that are a prompt here, with what does their work. */
const ELSEWHERE = new Map([
  ["exec", 'clai -p "TEXT"'],
  ["config", "clai set"],
]);

/** An error of the parser's. If it is about a flag that another agent has, it names ours. */
export function withOurFlag(message: string, declared: readonly Declaring[]): string {
  const [, unknown = ""] = /unknown option '([^'=]+)/.exec(message) ?? [];
  const flags = declared.flatMap(({ flags = [] }) => flags);
  const meant = flags.find(({ soughtAs }) => soughtAs?.includes(unknown))?.flag ?? SOUGHT_AS.get(unknown);
  return meant ? `unknown option '${unknown}'. Try ${meant}.` : message;
}

/** Refuses a prompt that was surely meant as a subcommand. For one that only may have been, returns a hint. */
export function checkWords(
  [first = "", ...rest]: readonly string[],
  declared: readonly Declaring[],
): string | undefined {
  const refuse = (meant: string) =>
    new UsageError(
      `There is no subcommand "${first}". Did you mean ${meant}? To send it as a prompt: clai -- ${first} …`,
    );
  if (first === "doctor" && rest.length === 0) throw refuse("clai --doctor");
  // A word near a newer subcommand was a prompt before that came, and stays one.
  const names = subcommandsOf(declared).flatMap(({ name, yields }) => (yields ? [] : name));
  const slips = (name: string) => (name.length > 5 ? 2 : 1);
  const swapped = (name: string) => [...name].sort().join("") === [...first].sort().join("");
  const meant =
    rest.length <= 3 &&
    names.find((name) => name[0] === first[0] && (swapped(name) || nearest(first, [name], slips(name))));
  if (meant) throw refuse(meant);
  if (ELSEWHERE.has(first)) return `"${first}" is taken as a prompt. Did you mean ${ELSEWHERE.get(first)}?`;
  if (rest.length > 0 || !FLAGS_HERE.includes(first)) return undefined;
  return `"${first}" is taken as a prompt. Did you mean clai --${first}?`;
}
