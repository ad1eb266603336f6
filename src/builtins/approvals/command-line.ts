import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { oneLine } from "clai";
import { type Action, flatten, type Listing, type Open, type Run } from "./bash/actions.ts";
import { patternToRegExp } from "./bash/patterns.ts";
import { ALLOW, ask, type Decision, strictest } from "./decision.ts";
import { judgeByExecRules } from "./denied-commands.ts";
import { type Company, Exposure } from "./exposure.ts";
import { mayHoldBareRepository, type Place, placeOf, realOrNamed } from "./places.ts";
import { takesOrdersFromInput } from "./programs/orders-from-input.ts";
import { readOnlyReading } from "./programs/read-only.ts";
import type { ReadOnlyList } from "./programs/reading.ts";
import type { Rulebook } from "./rulebook.ts";
import type { Rule } from "./rules.ts";
import { exactRule, openEndedRule } from "./suggest.ts";

const HARMLESS_SETTING = /^(CI|NO_COLOR|FORCE_COLOR|LANG|LC_ALL|TZ)=[\w.-]*$/;
/** Node runs such a URL as a module, wherever it takes one: `--import`, `--test-reporter`, `npm --node-options`. */
const INLINE_MODULE = /\bdata:[^,]*\/(javascript|wasm)/i;

/** What a rulebook makes of all that one line may do. */
export class CommandLine {
  private readonly all: readonly Action[];
  private readonly exposures = new Map<Run, Exposure>();
  /** The files that redirects write. */
  private readonly written: readonly string[];
  private knownCompany: Company | undefined;

  constructor(
    private readonly rulebook: Rulebook,
    private readonly actions: readonly Action[],
    private readonly list: ReadOnlyList = readOnlyReading,
  ) {
    this.all = flatten(actions);
    this.written = this.all.flatMap((action) => {
      const writes = action.kind === "open" && action.access === "write" && !isNoFile(action);
      return (writes && this.target(action)?.path) || [];
    });
  }

  /** Denies what a deny rule covers, and asks about what one might. */
  byDenyRules(): Decision {
    return strictest(this.all.map((action) => this.denial(action)));
  }

  /** Starting in another folder is judged as a `cd` there is: no rule for a command was written with it in mind. */
  startingIn(path: string, { deniesOnly }: { deniesOnly: boolean }): Decision {
    if (deniesOnly) return this.rulebook.pathDenial("read", { path }) ?? ALLOW;
    return this.rulebook.path("read", { path }, this.isOpen({ path }));
  }

  /** A search or a diff that only comes across a denied file asks: the model did not name that file. */
  async deniedInPassing(): Promise<Decision> {
    if (!this.denies("read")) return ALLOW;
    const parts: Decision[] = [];
    for (const run of this.runs()) {
      const swept = await this.exposure(run).swept(this.company());
      const denied = swept.places.find((place) => this.rulebook.pathDenial("read", place));
      const shown = denied && this.rulebook.around.host.roots.display(denied.named ?? denied.path);
      if (shown) parts.push(ask({ reason: `It would read ${shown}, which a rule ${this.rulebook.verb}.` }));
      parts.push(...swept.unclear.map(unclear));
    }
    return strictest(parts);
  }

  /** Passes when the rules and the read-only list cover every part. */
  async permission(): Promise<Decision> {
    const parts: Decision[] = [];
    for (const action of this.actions) {
      if (action.kind === "run") parts.push(await this.command(action));
      else if (action.kind === "open") parts.push(this.redirect(action, { trusted: false }));
      else if (action.kind === "listing") parts.push(this.listing(action));
      else parts.push(unclear(action.what));
    }
    return strictest(parts);
  }

  /** Passes when the rules and the read-only list cover every part, and a rule covers at least one. */
  async permissionByRule(): Promise<Decision> {
    const decision = await this.permission();
    const runs = this.actions.filter((action) => action.kind === "run");
    if (decision.verdict !== "allow" || runs.some((run) => this.allowRulesFor(run).length > 0)) return decision;
    return ask({ rule: runs[0] && exactRule(ruleLineOf(runs[0])) });
  }

  /** The files that its words and redirects name, as far as they can be told. */
  named(): { access: "read" | "write"; place: Place }[] {
    return this.all.flatMap((action) => {
      if (action.kind === "run") return this.exposure(action).named.places.map((place) => ({ access: "read", place }));
      const place = action.kind === "open" && !isNoFile(action) && this.target(action);
      return place ? [{ access: action.access, place }] : [];
    });
  }

  private allowRulesFor(run: Run): Rule[] {
    return this.rulebook
      .matching("allow", "exec", ruleLineOf(run), [...run.settings, run.written].join(" "))
      .filter(({ pattern }) => !run.varies || /(?<!\\)\*/.test(pattern));
  }

  private denial(action: Action): Decision {
    const { rulebook } = this;
    switch (action.kind) {
      case "doubt": {
        const hidden = { commands: ["exec", "read", "write"], files: ["read", "write"], nothing: [] } as const;
        return this.denies(...hidden[action.hides]) ? unclear(action.what) : ALLOW;
      }
      case "listing":
        return this.denies("exec", "read", "write") ? this.staleness(action) : ALLOW;
      case "open": {
        if (isNoFile(action) || !this.denies(action.access)) return ALLOW;
        const place = this.target(action);
        return place ? (rulebook.pathDenial(action.access, place) ?? ALLOW) : unclearTarget(action);
      }
      case "run": {
        const named = this.denies("read") ? this.exposure(action).named : undefined;
        return strictest([
          judgeByExecRules(rulebook, action),
          ...(named?.places.map((place) => rulebook.pathDenial("read", place) ?? ALLOW) ?? []),
          ...(named?.unclear.map(unclear) ?? []),
        ]);
      }
    }
  }

  private async command(run: Run): Promise<Decision> {
    if (run.folder === undefined) return unclear("which folder it moves to");
    const line = ruleLineOf(run);
    const rules = this.allowRulesFor(run);
    const wordForWord = run.varies ? undefined : exactRule(line);
    if (rules.some(({ pattern }) => `exec(${pattern})` === wordForWord)) return ALLOW;
    const exact = takesOrdersFromInput(run) ? undefined : wordForWord;
    const offering = (decision: Decision, rule: string | undefined): Decision =>
      decision.verdict === "ask" ? { ...decision, rules: rule ? [rule] : [] } : decision;

    const exposure = this.exposure(run);
    const isDisguised = exposure.isGit && mayHoldBareRepository(exposure.folder?.path ?? "/");
    if (rules.length === 0 && exposure.onlyReads && isPlain(run) && run.inner.length === 0 && !isDisguised)
      return offering(await this.reads(run, { trusted: false }), exact);
    // A rule for a test runner lets the project's files run. Code in a word is in no file that the user could have seen.
    if (bringsCode(run)) return offering(ask({ reason: "It has code to run in a data: URL." }), exact);
    // A wildcard was not written with secrets in mind. With no rule, this tells the user what else is at stake.
    const secrets = await this.secrets(run, { sweeps: rules.length > 0 });
    if (rules.length > 0) return offering(secrets, exact);
    const wide = secrets.verdict === "allow" && !run.varies ? openEndedRule(line) : undefined;
    return offering(strictest([ask(), secrets]), wide ?? exact);
  }

  /** What a command, and those that it starts, would do to secret and sensitive files. */
  private async secrets(run: Run, { sweeps }: { sweeps: boolean }): Promise<Decision> {
    const parts: Decision[] = [];
    for (const action of flatten([run])) {
      if (action.kind === "run") parts.push(await this.reads(action, { trusted: true, sweeps }));
      else if (action.kind === "open") parts.push(this.redirect(action, { trusted: true }));
      else if (action.kind === "listing") parts.push(this.staleness(action));
      else if (action.hides !== "nothing") parts.push(unclear(action.what));
    }
    return strictest(parts);
  }

  /** A command that a rule has `trusted` may read outside the open folders. */
  private async reads(run: Run, { trusted, sweeps = true }: { trusted: boolean; sweeps?: boolean }): Promise<Decision> {
    const exposure = this.exposure(run);
    const judge = (place: Place) => this.rulebook.path("read", place, trusted || this.isOpen(place));
    const named = strictest([...exposure.named.places.map(judge), ...exposure.named.unclear.map(unclear)]);
    // It asks anyway, and a folder that is not open is not to be searched for a reason.
    if (named.verdict !== "allow" || !sweeps) return named;
    const swept = await exposure.swept(this.company());
    const undenied = swept.places.filter((place) => !this.rulebook.pathDenial("read", place));
    // No word of a diff says that it reaches the repository's other folders, so no wildcard covers that.
    const judgeSwept = exposure.isGit ? (place: Place) => this.rulebook.path("read", place, this.isOpen(place)) : judge;
    return strictest([...undenied.map(judgeSwept), ...swept.unclear.map(unclear)]);
  }

  private redirect(open: Open, { trusted }: { trusted: boolean }): Decision {
    if (isNoFile(open)) return ALLOW;
    const place = this.target(open);
    if (!place) return unclearTarget(open);
    if (open.access === "write") return this.rulebook.write(place, trusted);
    return this.rulebook.path("read", place, trusted || this.isOpen(place));
  }

  /** A pattern tells the names in a folder, even to `echo`. */
  private listing(listing: Listing): Decision {
    const { roots } = this.rulebook.around.host;
    const path = realOrNamed(roots, listing.path);
    return strictest([
      this.staleness(listing),
      this.isOpen({ path }) ? ALLOW : this.rulebook.path("read", { path }, false),
    ]);
  }

  /** A file that the line itself makes may be among a pattern's matches by the time that bash looks. */
  private staleness({ path, pattern }: Listing): Decision {
    const folder = realOrNamed(this.rulebook.around.host.roots, path);
    const isMatched = (file: string) => dirname(file) === folder && patternToRegExp(pattern)?.test(basename(file));
    const made = this.written.find((file) => isMatched(file) && !existsSync(file));
    return made ? unclear(`what ${pattern} matches once ${basename(made)} is written`) : ALLOW;
  }

  private company(): Company {
    this.knownCompany ??= {
      settled: this.written.length === 0 && this.runs().every((run) => this.exposure(run).onlyReads),
      writesIgnoreFile: this.written.some((file) => /(ignore|exclude)$/.test(file)),
    };
    return this.knownCompany;
  }

  private runs(): Run[] {
    return this.all.filter((action) => action.kind === "run");
  }

  private exposure(run: Run): Exposure {
    const exposure = this.exposures.get(run) ?? new Exposure(this.rulebook.around.host, run, this.list);
    this.exposures.set(run, exposure);
    return exposure;
  }

  private target({ folder, target }: Open): Place | undefined {
    return placeOf(this.rulebook.around.host.roots, folder, target);
  }

  private isOpen({ path }: Place): boolean {
    const { roots } = this.rulebook.around.host;
    return roots.contains(path) || roots.readOutside || path === "/dev/null";
  }

  private denies(...kinds: readonly ("exec" | "read" | "write")[]): boolean {
    return this.rulebook.of("deny", ...kinds).length > 0;
  }
}

/** A command as a rule spells it. */
function ruleLineOf({ settings, written }: Run): string {
  return [...settings.filter((setting) => !HARMLESS_SETTING.test(setting)), written].join(" ");
}

export function isPlain({ settings }: Run): boolean {
  return settings.every((setting) => HARMLESS_SETTING.test(setting));
}

export function isNoFile({ access, target }: Open): boolean {
  return !target.unknown && (access === "write" ? /^\/dev\/(null|stdout|stderr)$/ : /^\/dev\/null$/).test(target.text);
}

function unclear(what: string): Decision {
  return ask({ reason: `clai cannot check all of this: it does not follow ${what}.` });
}

function unclearTarget({ target }: Open): Decision {
  return unclear(`which file ${oneLine(target.source, 60)} stands for`);
}

/** A URL's parser drops tabs and line ends. What git is given is a message or a path. */
function bringsCode({ args }: Run): boolean {
  return args[0]?.text !== "git" && args.some(({ text }) => INLINE_MODULE.test(text.replace(/[\t\r\n]/g, "")));
}
