import { type Hooks, oneLine, type PluginHost, revealControls, shellQuote, type ToolCall, topics } from "clai";
import { BashVersion } from "./bash-version.ts";
import { type Boxing, belongsInBox } from "./boxing.ts";
import { type ModeChoice, modeChoices } from "./choices.ts";
import { rulebookForCopy } from "./copies.ts";
import type { Decision } from "./decision.ts";
import type { Cause, Mode, Modes } from "./modes.ts";
import { Policy, type Request } from "./policy.ts";
import { Rulebook, type Surroundings } from "./rulebook.ts";
import { Rules } from "./rules.ts";
import { Sensitivity } from "./sensitive.ts";

type CallEvent = Hooks["before_tool_execute"];

/** More rules than this would not be read before they were chosen. */
const MAX_OFFERED_RULES = 5;
const MAX_REASONS = 3;
const NOBODY_THERE = "This needs the user's approval, and there is no terminal to ask at.";

/** Lets a call pass, refuses it, or puts it to the user. */
export class Gate {
  readonly rules: Rules;
  private readonly around: Surroundings;
  private readonly waiting = new Map<CallEvent, (decision: Decision) => void>();
  /** What the user wrote after `y:`, until the call has a result to carry it. */
  private readonly notes = new Map<ToolCall["id"], string>();

  constructor(
    private readonly host: PluginHost,
    private readonly modes: Modes,
    private readonly boxing: Boxing,
    private readonly settings: { readonly remind_s: number },
  ) {
    this.rules = new Rules(host);
    this.around = { host, sensitivity: new Sensitivity(host), bash: new BashVersion(host), boxing };
    modes.onChange = (cause) => this.reconsider(cause);
    host.on("after_tool_execute", ({ call, result }) => {
      for (const text of this.takeNote(call)) result.content = [...result.content, { type: "text", text }];
    });
    host.on("tool_execute_error", (event) => {
      event.message = [event.message, ...this.takeNote(event.call)].join("\n");
    });
  }

  decide(request: Request, mode: Mode = this.modes.current, extraRules: readonly string[] = []): Promise<Decision> {
    return new Policy(this.rulebook(request, mode, extraRules)).decide(request);
  }

  async admit(event: CallEvent): Promise<void> {
    const mode = this.modes.current;
    const first = await this.decideAdvised(event);
    const offer = first.verdict === "ask" && event.advice.verdict !== "ask" ? await this.offer(event, first) : [];
    const choices = first.verdict === "ask" ? await modeChoices(this.modes) : [];
    // Looking through a folder takes long enough for a key to be pressed.
    if (mode !== this.modes.current) return this.admit(event);
    const decision = first.verdict === "ask" ? await this.consult(event, first, offer, choices) : first;
    if (decision.verdict !== "allow") return event.deny(decision.reasons.join(" "));
    // The answer may have set the mode, and then holds for this call already.
    const { current } = this.modes;
    const box = current === "sandbox" && belongsInBox(event) ? "workspace" : decision.box;
    if (box) await this.boxing.confine(event, this.rulebook(event, current), box);
  }

  /** Answers the waiting questions that a change of the mode or the rules has settled. */
  async reconsider(cause: Cause): Promise<void> {
    const judged = await Promise.all(
      [...this.waiting].map(async ([event, settle]) => ({ settle, decision: await this.decideAdvised(event) })),
    );
    // Last first, or each would come to the front of the queue and be printed.
    for (const { settle, decision } of judged.toReversed()) {
      if (decision.verdict === "deny" || (decision.verdict === "allow" && cause === "typed")) settle(decision);
    }
    if (cause === "key" && judged.some(({ decision }) => decision.verdict === "allow"))
      this.around.host.ui.print("That holds from the next call. The question that waits still needs your answer.");
  }

  private rulebook({ run }: Request, mode: Mode, extraRules: readonly string[] = []): Rulebook {
    const rules = [...this.rules.all(), ...extraRules.map((text) => this.rules.compile("allow", text))];
    if (run && run.roots.project !== this.host.roots.project)
      return rulebookForCopy(this.around, mode, rules, run.roots);
    return new Rulebook(this.around, mode, rules);
  }

  /** What other handlers said changes only whether the user is asked. It lifts no denial, and no firm question. */
  private async decideAdvised(event: CallEvent): Promise<Decision> {
    const decision = await this.decide(event);
    const { verdict } = event.advice;
    if (decision.verdict === "deny" || verdict === undefined) return decision;
    const isFirm = decision.isFirm || event.effects?.some(({ insist }) => insist);
    return verdict === "allow" && isFirm ? decision : { ...decision, verdict };
  }

  private async consult(
    event: CallEvent,
    decision: Decision,
    offer: readonly string[],
    choices: readonly ModeChoice[],
  ): Promise<Decision> {
    const refused = (reason: string): Decision => ({ ...decision, verdict: "deny", reasons: [reason] });
    const withdrawn = new AbortController();
    let settled: Decision | undefined;
    this.waiting.set(event, (outcome) => {
      settled = outcome;
      withdrawn.abort();
    });
    const answer = await this.host.gate
      .ask(event, {
        reasons: decision.reasons,
        rules: offer,
        firm: decision.isFirm,
        choices,
        signal: withdrawn.signal,
        remindAfterMs: this.settings.remind_s * 1000,
      })
      .finally(() => this.waiting.delete(event));

    if (answer.status === "cancelled")
      return settled ?? refused("The user dismissed the question, so this did not run.");
    if (answer.status === "no_terminal") {
      const why = [...event.advice.reasons, ...decision.reasons]
        .slice(0, MAX_REASONS)
        .map((reason) => oneLine(reason, 300));
      const remedy = event.advice.verdict === "ask" ? [] : [`${await this.flags(event, offer)} would allow it.`];
      const needs = `${describe(this.host, event)} needs approval, and no one is there to ask.`;
      this.host.emit(topics.problems, { level: "unanswered", message: [needs, ...why, ...remedy].join(" ") });
      // With the reasons, the model can often put the call in a way that needs no approval.
      const cause = event.advice.verdict === "ask" ? "" : ` in the mode ${this.modes.current}`;
      return refused([NOBODY_THERE, `Nobody refused it, but it does not pass unasked${cause}.`, ...why].join(" "));
    }
    const { choice, reason: note } = answer.value;
    if (answer.value.byPlugin && note) return refused(note);
    if (choice === "no") return refused(note ? `The user refused this call: ${note}` : "The user refused this call.");
    if (note) this.notes.set(event.call.id, `The user approved this call, and adds: ${note}`);
    const mode = choices.find(({ id }) => id === choice)?.id;
    if (mode) await this.modes.choose(mode);
    if (choice === "always") {
      for (const rule of offer) this.rules.add("allow", rule);
      await this.reconsider("typed");
    }
    return { ...decision, verdict: "allow" };
  }

  /** Rules are offered only when they would really spare this question next time. */
  private async offer(request: Request, { rules }: Decision): Promise<readonly string[]> {
    if (rules.length === 0 || rules.length > MAX_OFFERED_RULES) return [];
    return (await this.decide(request, this.modes.current, rules)).verdict === "allow" ? rules : [];
  }

  private async flags(request: Request, offer: readonly string[]): Promise<string> {
    const ways = offer.length > 0 ? [offer.map((rule) => `--allow ${shellQuote(rule)}`).join(" ")] : [];
    const passes = async (mode: Mode) => (await this.decide(request, mode)).verdict === "allow";
    if (await passes("edits")) return ["--approve edits", ...ways].join(" or ");
    if (await passes("sandbox")) ways.push("--approve sandbox");
    if (await passes("auto")) return ["--approve auto", ...ways].join(" or ");
    return ways[0] ?? "--approve bypass";
  }

  private takeNote({ id }: ToolCall): string[] {
    const note = this.notes.get(id);
    this.notes.delete(id);
    return note ? [note] : [];
  }
}

/** The call in one line. */
function describe({ roots }: PluginHost, { tool, effects }: CallEvent): string {
  const [effect] = effects ?? [];
  if (!effect) return tool.name;
  const subject = "path" in effect ? roots.display(effect.path) : effect.kind === "exec" ? effect.command : effect.url;
  return `${tool.name} (${oneLine(revealControls(subject), 80)})`;
}
