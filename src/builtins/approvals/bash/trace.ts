import type { Action } from "./actions.ts";
import { Commands, type Line } from "./commands.ts";
import { Expansion, type Surroundings } from "./expansion.ts";
import { parse } from "./parser.ts";
import { FileMatcher } from "./patterns.ts";
import { followRedirects } from "./redirects.ts";
import type { Statement, Word } from "./syntax.ts";
import {
  after,
  anyOf,
  anyOutcome,
  blendAll,
  either,
  isNumber,
  OUTPUT,
  type Outcome,
  union,
  type Value,
  World,
} from "./world.ts";

/** About one unit a command. It keeps a line from holding up the screen, and running out of it is a doubt. */
const BUDGET = 5000;
const MAX_NESTED_COMMANDS = 24;
/** Up to this many rounds, of nested loops together, a `for` loop is followed with each of its values. */
const MAX_ROUNDS = 200;
/** A loop that still reaches new worlds after this many passes has them blended, so that following it ends. */
const EXACT_PASSES = 2;

type Of<Kind> = Extract<Statement, { kind: Kind }>;

export interface Start {
  /** Each spelling of the working folder that the shell may start with. */
  readonly folders: readonly string[];
  readonly home: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** The line itself is known to be read by bash 4 or later. A shell that it starts may still be another. */
  readonly isNewBash?: boolean;
}

/** Everything that a command line may run and open, on any path through it. Nothing is run to find out. */
export function trace(command: string, { folders, home, env, isNewBash }: Start): readonly Action[] {
  const tracer = new Tracer(env);
  try {
    const variables = new Map([["HOME", { text: home }]]);
    for (const folder of folders)
      tracer.script({ text: command }, new World(folder, variables), isNewBash ? "new bash" : undefined);
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    return [...tracer.actions, { kind: "doubt", what: "a line with this much to follow", hides: "commands" }];
  }
  return tracer.actions;
}

class OverBudget extends Error {}

class Tracer implements Line, Surroundings {
  readonly files = new FileMatcher((path, pattern) => {
    this.spend(0.2);
    this.record({ kind: "listing", path, pattern });
  });
  hasInput = false;
  private readonly commands: Commands;
  /** By their JSON, as a loop is followed more than once. */
  private recorded = new Map<string, Action>();
  /** The worlds in which a `break`, a `continue` or an error may leave the statements round it. */
  private readonly jumps: World[] = [];
  private spent = 0;
  private depth = 0;
  private rounds = 1;

  constructor(readonly env: Start["env"]) {
    this.commands = new Commands(this);
  }

  get actions(): readonly Action[] {
    return [...this.recorded.values()];
  }

  record(action: Action): void {
    const key = JSON.stringify(action);
    this.recorded.set(key, action);
    this.spend(key.length / 5000);
  }

  collect<Result>(work: () => Result): [Result, readonly Action[]] {
    if (this.depth >= MAX_NESTED_COMMANDS) throw new OverBudget();
    const outer = this.recorded;
    this.recorded = new Map();
    this.depth++;
    try {
      return [work(), this.actions];
    } finally {
      this.recorded = outer;
      this.depth--;
    }
  }

  spend(amount: number): void {
    this.spent += amount;
    if (this.spent > BUDGET) throw new OverBudget();
  }

  doubt(what: string): void {
    this.commands.doubt(what);
  }

  mayJump(world: World): void {
    this.jumps.push(world);
  }

  script({ text, unknown }: Value, world: World, dialect?: "sh" | "new bash"): Outcome {
    if (unknown) {
      this.doubt("a script that is computed");
      return either(world);
    }
    this.spend(text.length / 400);
    const { steps, unreadable, needsBash, needsNewBash } = parse(text);
    if (unreadable) this.doubt(unreadable);
    if (dialect === "sh" && needsBash) this.doubt("bash's own syntax in a script for sh");
    if (needsNewBash && dialect !== "new bash")
      this.commands.doubt("a lone parenthesis in a nested here-document", "nothing");
    // After an error in an expansion, bash goes on with the next line.
    let outcome = either(world);
    for (const step of steps) outcome = this.catchingJumps(() => this.walk(step, after(outcome)));
    return outcome;
  }

  substitute(body: Statement, world: World): void {
    this.apart(body, [world]);
  }

  private walk(statement: Statement, worlds: readonly World[]): Outcome {
    switch (statement.kind) {
      case "simple":
        return this.inEach(worlds, (expansion) => this.commands.follow(statement, expansion));
      case "sequence":
        return statement.steps.reduce((outcome, step) => this.walk(step, after(outcome)), either(...worlds));
      case "pipeline":
        for (const [at, step] of statement.steps.entries()) this.withInput(at > 0, () => this.apart(step, worlds));
        return either(...worlds);
      case "subshell":
        return this.apart(statement.body, worlds);
      case "chain":
        return this.chain(statement, worlds);
      case "not": {
        const { ok, failed } = this.walk(statement.body, worlds);
        // A redirect that fails before a group is not negated.
        return { ok: failed, failed: union(ok, failed) };
      }
      case "redirected":
        return this.inEach(worlds, (expansion) => {
          followRedirects(statement.redirects, expansion, (action) => this.record(action));
          const reads = statement.redirects.some(({ operator }) => operator.startsWith("<"));
          const { ok, failed } = this.withInput(reads, () => this.walk(statement.body, [expansion.world]));
          return { ok, failed: [...failed, expansion.world] };
        });
      case "if": {
        const { ok, failed } = this.walk(statement.condition, worlds);
        return anyOutcome([this.walk(statement.body, ok), this.walk(statement.otherwise, failed)]);
      }
      case "case":
        return this.inEach(worlds, (expansion) => {
          const before = expansion.world;
          const values = statement.words.map((word) => expansion.value(word));
          if (anyOf(values).unknown === "environment") this.commands.doubt("a test of the environment", "nothing");
          const entered = union([before, expansion.world]);
          return anyOutcome([either(...entered), ...statement.bodies.map((body) => this.walk(body, entered))]);
        });
      case "for":
        return this.inEach(worlds, (expansion) => this.forLoop(statement, expansion));
      case "while":
        this.commands.doubt("a loop that may never end", "nothing");
        return this.repeat(worlds, (entered) => {
          const { ok, failed } = this.walk(statement.condition, entered);
          return anyOutcome([either(...failed), this.walk(statement.body, ok)]);
        });
      case "function":
        this.commands.doubt("a function", "nothing");
        this.apart(statement.body, [World.lost()]);
        return either(World.lost());
      case "test":
        return this.inEach(worlds, (expansion) => this.test(statement.words, expansion));
      case "arithmetic":
        return this.inEach(worlds, (expansion) => {
          const before = expansion.world;
          expansion.arithmetic(statement.expression);
          return /[/%]|\*\*/.test(statement.expression.source)
            ? either(before, expansion.world)
            : either(expansion.world);
        });
    }
  }

  private inEach(worlds: readonly World[], follow: (expansion: Expansion) => Outcome): Outcome {
    this.spend(worlds.length / 4);
    return anyOutcome(worlds.map((world) => follow(new Expansion(this, world))));
  }

  private withInput(isGiven: boolean, follow: () => Outcome): Outcome {
    const outer = this.hasInput;
    this.hasInput ||= isGiven;
    const outcome = follow();
    this.hasInput = outer;
    return outcome;
  }

  /** Follows a statement that runs in a process of its own, and so leaves the shell as it was. */
  private apart(statement: Statement, worlds: readonly World[]): Outcome {
    const { length } = this.jumps;
    this.walk(statement, worlds);
    this.jumps.length = length;
    return either(...worlds);
  }

  private chain({ first, links }: Of<"chain">, worlds: readonly World[]): Outcome {
    let outcome = this.walk(first, worlds);
    for (const { operator, statement } of links) {
      const next = this.walk(statement, operator === "&&" ? outcome.ok : outcome.failed);
      outcome = anyOutcome([next, operator === "&&" ? { ...outcome, ok: [] } : { ...outcome, failed: [] }]);
    }
    return outcome;
  }

  private forLoop({ name, words, body }: Of<"for">, expansion: Expansion): Outcome {
    const listed = words.flatMap((word) => expansion.arguments(word));
    const outerRounds = this.rounds;
    const each = listed.map((arg) => (arg.splits ? anyOf([arg]) : arg));
    const values = each.length * outerRounds > MAX_ROUNDS ? [anyOf(each)] : each;
    // The body of a loop over nothing is followed too: an earlier command may make what a pattern is to match.
    const rounds = values.length > 0 ? values : [OUTPUT];
    this.rounds *= rounds.length;
    const outcome = this.repeat([expansion.world], (entered) =>
      anyOutcome(
        rounds.map((value) => this.walk(body, union(entered.map((world) => this.commands.assign(world, name, value))))),
      ),
    );
    this.rounds = outerRounds;
    return outcome;
  }

  /** Follows a loop's body until another pass reaches no new world. */
  private repeat(worlds: readonly World[], pass: (entered: readonly World[]) => Outcome): Outcome {
    const keysOf = (group: readonly World[]) => group.map(({ key }) => key).join();
    let entered = worlds;
    for (let passes = 1; ; passes++) {
      const all = union(entered, after(this.catchingJumps(() => pass(entered))));
      const reached = passes > EXACT_PASSES ? blendAll(all) : all;
      if (keysOf(all) === keysOf(entered) || keysOf(reached) === keysOf(entered)) return either(...entered);
      entered = reached;
    }
  }

  private catchingJumps(follow: () => Outcome): Outcome {
    const { length } = this.jumps;
    const outcome = follow();
    return anyOutcome([outcome, { ok: this.jumps.slice(length), failed: this.jumps.slice(length) }]);
  }

  /** In `[[ … ]]`, both sides of `-eq` and its kin are arithmetic, and the name after `-v` may hold a subscript. */
  private test(words: readonly Word[], expansion: Expansion): Outcome {
    const before = expansion.world;
    for (const [at, word] of words.entries()) {
      const value = expansion.value(word);
      const previous = words[at - 1]?.source ?? "";
      const compared = [previous, words[at + 1]?.source ?? ""].some((side) => /^-(eq|ne|[lg][te])$/.test(side));
      if ((compared && !isNumber(value)) || (previous === "-v" && !/^\w+$/.test(word.source)))
        this.doubt(`what [[ makes of ${word.source}`);
    }
    this.commands.doubt("what [[ looks at", "nothing");
    return either(before, expansion.world);
  }
}
