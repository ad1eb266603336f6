import { type Action, type Doubt, lineOf, spell } from "./actions.ts";
import { followBuiltin } from "./builtins.ts";
import type { Call, Follower } from "./call.ts";
import { type Expansion, outline } from "./expansion.ts";
import { followLauncher } from "./launchers.ts";
import { followRedirects } from "./redirects.ts";
import { type Assignment, plainText, type SimpleCommand, type Word } from "./syntax.ts";
import { type Argument, anyOf, ENVIRONMENT, either, OUTPUT, type Outcome, type Value, type World } from "./world.ts";

/** Variables that bash sets by itself, takes for arithmetic or for code, or reads words by. */
const BASH_OWN =
  /^(_|BASH.*|COMP\w+|HIST\w+|PS\d|OPT(ARG|IND|ERR)|S?RANDOM|SECONDS|LINENO|EPOCH\w+|E?UID|PPID|GROUPS|FUNCNAME|DIRSTACK|PIPESTATUS|SHLVL|(OLD)?PWD|IFS|CDPATH|GLOB\w+|EXECIGNORE|ENV|SHELLOPTS|POSIXLY_CORRECT|PROMPT_COMMAND|MAILCHECK)$/;
const DECLARES = /^(export|declare|typeset|local)$/;

/** What following one command needs of the line round it. */
export interface Line extends Pick<Follower, "mayJump" | "script"> {
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Whether the command stands after a pipe, or in a group whose input is redirected. */
  readonly hasInput: boolean;
  record(action: Action): void;
  /** The actions that some work records, kept apart from the others. */
  collect<Result>(work: () => Result): [Result, readonly Action[]];
  /** Counts work against the line's budget. */
  spend(amount: number): void;
}

/** Follows simple commands: their words, assignments and redirects, and what they start. */
export class Commands implements Follower {
  readonly searchesFolders: boolean;
  readonly arrays = new Set<string>();
  /** The variables that the line itself sets. */
  private readonly assigned = new Set<string>();

  constructor(private readonly line: Line) {
    this.searchesFolders = Boolean(line.env.CDPATH);
  }

  follow({ assignments, words, redirects }: SimpleCommand, expansion: Expansion): Outcome {
    const before = expansion.world;
    const declares = DECLARES.test(words[0]?.source ?? "");
    const expanded = words.map((word) => ({
      word,
      args: declares && /^\w+=/.test(word.source) ? [declared(word, expansion)] : expansion.arguments(word),
    }));
    const args = expanded.flatMap((one) => one.args);
    const record = (action: Action) => this.line.record(action);
    const input = followRedirects(redirects, expansion, record);
    const unassigned = expansion.world;
    for (const assignment of assignments) {
      const value = assignedValue(assignment, expansion);
      if (!assignment.value) this.arrays.add(assignment.name);
      // Before `read`, IFS holds for that command alone.
      if (assignment.name === "IFS" && args[0]?.text === "read") continue;
      expansion.world = this.assign(expansion.world, assignment.name, value, args.length > 0);
    }
    // With no program, bash assigns before it opens files, and other shells after.
    if (args.length === 0 && assignments.length > 0) followRedirects(redirects, expansion, record);
    // An assignment before a program lasts for that command, or for good before some builtins.
    const world = args.length === 0 ? expansion.world : forget(assignments, expansion.world);
    const local = expanded.filter(({ word }) => this.usesOwnVariable(word));
    const outcome = this.run(
      args,
      { world, input },
      {
        settings: assignments.map(spellAssignment),
        written: expanded.map((one) => (local.includes(one) ? lineOf(one.args) : spellWord(one.word))).join(" "),
        varies: local.some((one) => one.args.some(({ text, unknown }) => unknown || text.includes("$"))),
      },
    );
    // A redirect that fails keeps the command from running.
    return redirects.length > 0 ? { ...outcome, failed: [...outcome.failed, before, unassigned] } : outcome;
  }

  start(args: readonly Argument[], from: Pick<Call, "world" | "input">): Outcome {
    return this.run(args, from, { settings: [], written: lineOf(args), varies: false });
  }

  script(text: Value, world: World, dialect?: "sh"): Outcome {
    return this.line.script(text, world, dialect);
  }

  mayJump(world: World): void {
    this.line.mayJump(world);
  }

  doubt(what: string, hides: Doubt["hides"] = "commands"): void {
    this.line.record({ kind: "doubt", what, hides });
  }

  /** An assignment before a program is judged with that command, as rules see it there. */
  assign(world: World, name: string, value: Value, beforeProgram = false): World {
    this.assigned.add(name);
    if (BASH_OWN.test(name)) this.doubt(`an assignment to ${name}`);
    // Programs see a variable that is exported already. By custom, only those have names in capitals.
    else if (!beforeProgram && (!/[a-z]/.test(name) || Object.hasOwn(this.line.env, name)))
      this.doubt(`what programs make of ${name}`, "nothing");
    else if (value.unknown === "environment") this.doubt(`what the environment puts in ${name}`, "nothing");
    return world.with(name, value);
  }

  private run(
    args: readonly Argument[],
    { world, input }: Pick<Call, "world" | "input">,
    spelling: { settings: readonly string[]; written: string; varies: boolean },
  ): Outcome {
    const [program, ...rest] = args;
    if (!program) return either(world);
    this.line.spend(1 + args.length / 4);
    const call = { program: program.text, args: rest, world, input };
    const [{ outcome, own }, inner] = this.line.collect(() => {
      if (program.unknown || program.matched) this.doubt(`which program ${program.source} stands for`);
      const outcome = program.unknown ? either(world) : followBuiltin(call, this);
      return { outcome, own: outcome ? rest : followLauncher(call, this) };
    });
    const fed = typeof input === "object" ? "text" : input || this.line.hasInput ? "stream" : undefined;
    this.line.record({ kind: "run", folder: world.folder, args, fed, own, inner, ...spelling });
    return outcome ?? either(world);
  }

  /** The same text would mean something else in a line that set the variable otherwise. */
  private usesOwnVariable({ source }: Word): boolean {
    return [...source.matchAll(/\$\{?#?(\w+)/g)].some(([, name = ""]) => this.assigned.has(name));
  }
}

function assignedValue({ name, value, items, source }: Assignment, expansion: Expansion): Value {
  if (value) return expansion.value(value);
  const values = items.flatMap((item) => expansion.arguments(item));
  return anyOf([OUTPUT, ...(source.startsWith(`${name}+`) ? [expansion.world.get(name)] : []), ...values]);
}

/** After `export`, a word such as `A=$B` is not split. */
function declared(word: Word, expansion: Expansion): Argument {
  const [name = ""] = /^\w+=/.exec(word.source) ?? [];
  const [first, ...rest] = word.parts;
  const start = first?.kind === "text" ? first.text.slice(name.length) : "";
  const parts = start ? [{ kind: "text", text: start, quoted: false } as const, ...rest] : rest;
  const { text, unknown } = expansion.value({ ...word, parts });
  // Braces do make several words of it.
  return { text: name + text, unknown, source: word.source, splits: outline(parts).includes("{") };
}

function forget(assignments: readonly Assignment[], world: World): World {
  return assignments.reduce((next, { name }) => next.with(name, ENVIRONMENT), world);
}

function spellWord(word: Word): string {
  const text = plainText(word);
  const expands = /[*?[{]/.test(outline(word.parts).replace(/\{\}|@\{\w+\}/g, ""));
  return text === undefined || expands ? word.source : spell(text);
}

function spellAssignment({ name, value, source }: Assignment): string {
  const text = value && plainText(value);
  return text === undefined ? source : spell(`${name}=${text}`);
}
