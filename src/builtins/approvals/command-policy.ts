import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Effect, oneLine } from "clai";
import type { Redirect, Script, SimpleCommand } from "./bash/script.ts";
import { lineOf, type Word } from "./bash/word.ts";
import { ALLOW, ask, type Decision, strictest } from "./decision.ts";
import { readingsOf, scriptOf } from "./disguises.ts";
import { filesUnder, Places } from "./places.ts";
import type { Policy } from "./policy.ts";
import { type Reading, readingOf } from "./read-only.ts";
import { commandRule } from "./suggest.ts";

type Exec = Extract<Effect, { kind: "exec" }>;

const NO_FILE = /^\/dev\/(null|stdout|stderr)$/;
const HARMLESS_SETTING = /^(CI|NO_COLOR|FORCE_COLOR|LANG|LC_ALL|TZ)=[\w.-]*$/;
const MAX_SHELL_DEPTH = 4;

/** Judges each command and redirect of a command line. With `deniesOnly`, what no deny rule could touch passes. */
export async function judgeCommand(policy: Policy, effect: Exec, options: { deniesOnly: boolean }): Promise<Decision> {
  const line = await CommandLine.read(policy, effect.command, effect.cwd ?? policy.around.host.roots.cwd);
  const denials = await line.denials(MAX_SHELL_DEPTH);
  // Text for another program is seldom bash, so only a plain match counts.
  if (effect.via) return denials.verdict === "deny" ? denials : ALLOW;
  return options.deniesOnly || denials.verdict === "deny" ? denials : strictest([denials, line.permission()]);
}

class CommandLine {
  private readonly places: Places;

  private constructor(
    private readonly policy: Policy,
    private readonly script: Script,
    private readonly cwd: string,
  ) {
    this.places = new Places(policy.around.host, cwd);
    for (const command of script.commands) this.places.follow(command);
  }

  static async read(policy: Policy, text: string, cwd: string): Promise<CommandLine> {
    return new CommandLine(policy, await policy.around.parse(text), cwd);
  }

  /** Denies what a deny rule covers, and asks about what one might. */
  async denials(depth: number): Promise<Decision> {
    const { policy, script, places } = this;
    const parts = script.unreadable ? [unclear(script.unreadable)] : [];
    for (const { access, target } of script.redirects) {
      const paths = places.of(target);
      if ((!paths || !places.known) && policy.of("deny", access).length > 0) parts.push(unclearPath(target));
      parts.push(policy.denial(access, ...(paths ?? [])) ?? ALLOW);
    }
    if (policy.of("deny", "exec", "read", "write").length === 0) return strictest(parts);
    for (const { assignments, words } of script.commands) {
      if (words[0]?.value !== "echo") parts.push(policy.denial("read", ...this.named(words)) ?? ALLOW);
      const reading = readingOf(words);
      if (reading?.descends && policy.of("deny", "read").length > 0) parts.push(this.reads(reading, true));
      parts.push(policy.denial("exec", lineOf([...assignments, ...words])) ?? ALLOW);
      for (const plain of readingsOf(words)) parts.push(this.denial(plain), await this.nested(scriptOf(plain), depth));
    }
    return strictest(parts);
  }

  /** Passes when the rules and the read-only list cover every part. */
  permission(): Decision {
    const { commands, redirects, unfollowed, unreadable } = this.script;
    const what = unreadable ?? unfollowed ?? (this.places.known ? undefined : "which folder it moves to");
    if (what) return unclear(what);
    return strictest([
      ...commands.map((command) => this.command(command)),
      ...redirects.map((one) => this.redirect(one)),
    ]);
  }

  private denial(words: readonly Word[]): Decision {
    const denied = this.policy.denial("exec", lineOf(words), words.map(({ value }) => value).join(" "));
    const computed = words.findIndex(({ kind }) => kind !== "literal");
    if (denied || computed < 0) return denied ?? ALLOW;
    const start = `${lineOf(words.slice(0, computed))} `;
    const near = this.policy.of("deny", "exec").find(({ pattern }) => {
      const [fixed = ""] = pattern.split("*");
      return fixed.startsWith(start) || (fixed !== "" && start.startsWith(fixed));
    });
    return near ? ask({ reason: `Once it is expanded, this may be what ${near.text} denies.` }) : ALLOW;
  }

  private async nested(words: readonly Word[], depth: number): Promise<Decision> {
    if (words.length === 0) return ALLOW;
    if (depth === 0 || words.some(({ kind }) => kind !== "literal")) return unclear("a script that is computed");
    const inner = await CommandLine.read(this.policy, words.map(({ value }) => value).join(" "), this.cwd);
    return inner.denials(depth - 1);
  }

  private command({ assignments, words }: SimpleCommand): Decision {
    const settings = assignments.filter(({ source }) => !HARMLESS_SETTING.test(source));
    const line = lineOf([...settings, ...words]);
    const rules = this.policy.matching("allow", "exec", line, lineOf([...assignments, ...words]));
    if (rules.some(({ pattern }) => pattern.replaceAll("\\*", "*") === line)) return ALLOW;
    // A wildcard was not written with secrets in mind.
    if (rules.length > 0) return strictest(this.named(words).map((path) => this.policy.path("read", path, true)));
    const isGit = words[0]?.value === "git";
    const reading = settings.length === 0 && !(isGit && this.places.mayHoldBareRepository()) && readingOf(words);
    if (!reading) {
      const { reasons } = strictest(this.named(words).map((path) => this.policy.path("read", path, true)));
      return { ...ask({ rule: commandRule(line) }), reasons };
    }
    // With no repository, `git diff` compares any two folders.
    const compares =
      isGit && line.includes(" diff ") && !existsSync(join(this.policy.around.host.roots.project, ".git"));
    const decision = this.reads({ ...reading, descends: reading.descends || compares }, false);
    return decision.verdict === "ask" ? { ...decision, rules: [commandRule(line)] } : decision;
  }

  private reads({ paths, maybePaths, descends }: Reading, deniesOnly: boolean): Decision {
    const writes = this.script.redirects.some(
      ({ access, target }) => access === "write" && !NO_FILE.test(target.value),
    );
    const judge = (path: string) => (deniesOnly ? ALLOW : this.read(path));
    const parts = [...paths, ...maybePaths].flatMap((word) => {
      // What a pattern matches may change before it is expanded.
      const found = word.kind === "glob" && writes ? undefined : this.places.of(word);
      if (!found) return unclearPath(word);
      const real = found.filter((path) => paths.includes(word) || existsSync(path));
      const searched = descends && (paths.includes(word) || word.kind === "glob");
      return [...real.map(judge), ...(searched ? real.map((folder) => this.search(folder, judge)) : [])];
    });
    return strictest(parts);
  }

  /** A search that only passes by a denied file asks: the model did not name that file. */
  private search(folder: string, judge: (path: string) => Decision): Decision {
    const { display } = this.policy.around.host.roots;
    const files = filesUnder(folder);
    if (!files) return ask({ reason: `${display(folder)} holds too many files to check for secrets.` });
    const denied = files.find((file) => this.policy.denial("read", file));
    return denied
      ? ask({ reason: `It would search ${display(denied)}, which a rule denies.` })
      : strictest(files.map(judge));
  }

  private redirect({ access, target }: Redirect): Decision {
    const paths = target.kind === "literal" && this.places.of(target);
    if (!paths) return unclearPath(target);
    if (NO_FILE.test(target.value)) return ALLOW;
    return strictest(paths.map((path) => (access === "read" ? this.read(path) : this.policy.write(path))));
  }

  private read(path: string): Decision {
    const { roots } = this.policy.around.host;
    return this.policy.path("read", path, roots.contains(path) || roots.readOutside || path === "/dev/null");
  }

  /** The existing files that a command's arguments name, as in `x`, `--file=x`, `@x` and `HEAD:x`. */
  private named([, ...args]: readonly Word[]): string[] {
    const spellings = args.flatMap((word) => [
      word,
      { ...word, home: false, value: word.value.replace(/^.*[=@:]/s, "") },
    ]);
    return [...new Set(spellings.flatMap((word) => this.places.of(word) ?? []))].filter((path) => existsSync(path));
  }
}

function unclear(what: string): Decision {
  return ask({ reason: `clai cannot check all of this: it does not follow ${what}.` });
}

function unclearPath({ source }: Word): Decision {
  return unclear(`which files ${oneLine(source, 60)} stands for`);
}
