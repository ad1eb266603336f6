import { basename } from "node:path";
import { flatten, type Run } from "../bash/actions.ts";

/** With no file of code named, these run their input. */
const INTERPRETER =
  /^(node|bun|deno|tsx|ts-node|i?python[\d.]*|pypy3?|ruby|irb|perl|php|lua|R|Rscript|julia|osascript|pwsh|(r?ba|da|a|z|m?k|fi|t?c)?sh)$/;
/** These take commands, or the files to work on, from their input, whatever their arguments name. */
const OBEYS_INPUT =
  /^(psql|mysql|mariadb|sqlite3|duckdb|mongosh|redis-cli|clickhouse(-client)?|ssh|sftp|docker|podman|kubectl|xargs|parallel|at|batch|patch|ed|ex|crontab)$/;
const NAMES_INPUT = /^(--?[\w-]+=)?(-|\/dev\/(stdin|fd\/\d+))$/;

/**
 * Whether its input, more than its words, says what a command does. A rule for `python -` would pass every script,
 * though the user has read only one.
 */
export function takesOrdersFromInput(run: Run): boolean {
  return flatten([run]).some((action) => action.kind === "run" && obeysInput(action));
}

function obeysInput({ args, fed }: Run): boolean {
  const [program = "", ...words] = args.map(({ text }) => text);
  const name = basename(program);
  if (fed === "text") return true;
  if (INTERPRETER.test(name)) {
    const namesNoCode = words.every((word) => word.startsWith("-"));
    if (namesNoCode && (fed || words.length === 0)) return true;
    if (fed && words.includes("-s")) return true;
  }
  if (!fed) return false;
  const appliesPatch = name === "git" && words.some((word) => word === "apply" || word === "am");
  return appliesPatch || OBEYS_INPUT.test(name) || words.some((word) => NAMES_INPUT.test(word));
}
