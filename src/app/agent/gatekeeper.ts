import { anySignal } from "../../kit/abort.ts";
import { oneLine } from "../../kit/clip.ts";
import type { Answer } from "../../plugins/api/dialogs.ts";
import type { Advice, Choice, Gate, GatedCall, Permit, Verdict } from "../../plugins/api/gate.ts";
import type { Run } from "../../plugins/api/run.ts";
import type { Effect, Tool } from "../../plugins/api/tools.ts";
import type { Owned, Slots } from "../../plugins/scope.ts";
import type { AgentParts } from "./parts.ts";

type Judge = Owned<Slots["judge"]>;

interface Objection {
  readonly verdict: "ask" | "deny";
  readonly owner: string;
  readonly effect: Effect;
}

const YES: Choice = { id: "yes", label: "Yes, this once", key: "y", allows: true };
const NO: Choice = { id: "no", label: "No", key: "n", allows: false };
const ALWAYS: Choice = { id: "always", label: "Yes, and always allow", key: "A", allows: true };

/** Takes a call past the judges, the handlers of `before_tool_execute`, and whoever is there to ask. */
export class Gatekeeper {
  constructor(private readonly parts: Pick<AgentParts, "registry" | "dispatcher" | "permit">) {}

  /** The strictest verdict wins, and a judge that throws denies. */
  async check(effect: Effect, tool: Tool | undefined, run: Run | undefined): Promise<Verdict> {
    return (await this.objection(this.parts.registry.all("judge"), [effect], tool, run))?.verdict ?? "allow";
  }

  /** The one place where `before_tool_execute` fires. Returns the refusal, if any. */
  async authorise(fields: Omit<GatedCall, "advice">): Promise<string | undefined> {
    const { dispatcher } = this.parts;
    const { tool, run, effects = [] } = fields;
    const advice: { verdict: Advice["verdict"]; reasons: string[] } = { verdict: undefined, reasons: [] };
    const allow = () => {
      advice.verdict ??= "allow";
    };
    const ask = (reason: string) => {
      advice.verdict = "ask";
      advice.reasons.push(reason);
    };

    const { before, after } = this.judges();
    const early = await this.objection(before, effects, tool, run);
    if (early?.verdict === "deny") return denial(early);
    if (early) ask(`Plugin ${early.owner} asks about this.`);

    const { refusal } = await dispatcher.fire("before_tool_execute", { ...fields, advice, allow, ask });
    if (refusal) return refusal;
    const late = await this.objection(after, effects, tool, run);
    if (late?.verdict === "deny") return denial(late);
    return advice.verdict === "ask" ? this.askPlainly({ ...fields, advice }) : undefined;
  }

  async ask(...[event, options = {}]: Parameters<Gate["ask"]>): Promise<Answer<Permit>> {
    const { call, run, tool, input, effects = [], advice } = event;
    const { rules = [], reasons = [], choices: more = [] } = options;
    const byPlugin = await this.askPlugins(event, options.firm ?? false);
    if (byPlugin) return { status: "answered", value: { ...byPlugin, byPlugin: true } };
    const choices = [
      YES,
      ...more.filter(({ apart }) => !apart),
      ...(rules.length > 0 ? [ALWAYS] : []),
      NO,
      ...more.filter(({ apart }) => apart),
    ];
    const answer = await this.parts.permit({
      callId: call.id,
      tool: tool.name,
      input,
      effects,
      delegated: run.kind === "subagent",
      task: run.task,
      reasons: [...advice.reasons, ...reasons],
      choices,
      rules,
      signal: anySignal(call.signal, options.signal),
      remindAfterMs: options.remindAfterMs,
    });
    // An approval answers the handlers that asked, too.
    const approved =
      answer.status === "answered" && choices.some(({ id, allows }) => allows && id === answer.value.choice);
    if (approved) Object.assign(advice, { verdict: "allow", reasons: [] });
    return answer;
  }

  /** The answer that handlers of `before_permission` give in the user's place, if any. */
  private async askPlugins(event: GatedCall, isFirm: boolean): Promise<Permit | undefined> {
    const { call, run, tool, input, effects, advice } = event;
    const firm = isFirm || advice.verdict === "ask" || (effects ?? []).some(({ insist }) => insist);
    let isAllowed = false;
    const allow = () => {
      isAllowed = !firm;
    };
    const fields = { call, run, tool, input, effects, advice, firm, allow };
    const { refusal } = await this.parts.dispatcher.fire("before_permission", fields);
    if (refusal) return { choice: NO.id, reason: refusal };
    return isAllowed ? { choice: YES.id } : undefined;
  }

  /**
   * Who is heard before the handlers, and who after. A plugin that has both a judge and a handler asks its own
   * questions and words its own refusals, so its judge comes last, and only its denial counts.
   */
  private judges(): Record<"before" | "after", Judge[]> {
    const { registry } = this.parts;
    const handlers = registry.all("hook").filter(({ value }) => value.name === "before_tool_execute");
    const hasHandler = (judge: Judge) => handlers.some(({ owner }) => owner === judge.owner);
    const judges = registry.all("judge");
    return { before: judges.filter((judge) => !hasHandler(judge)), after: judges.filter(hasHandler) };
  }

  /** For an `ask` that no gate took up. */
  private async askPlainly(event: GatedCall): Promise<string | undefined> {
    const answer = await this.ask(event);
    if (answer.status === "no_terminal") {
      const message = `${event.tool.name} needs approval, and no one is there to ask. ${event.advice.reasons.join(" ")}`;
      this.parts.dispatcher.problem("unanswered", message);
      return "This needs the user's approval, and there is no terminal to ask at.";
    }
    if (event.advice.verdict === "allow") return undefined;
    const reason = answer.status === "answered" && answer.value.reason;
    if (reason && answer.value.byPlugin) return reason;
    return reason ? `The user refused this call: ${reason}` : "The user refused this call.";
  }

  private async objection(
    judges: readonly Judge[],
    effects: readonly Effect[],
    tool: Tool | undefined,
    run: Run | undefined,
  ): Promise<Objection | undefined> {
    let asks: Objection | undefined;
    for (const { owner, value: decide } of judges) {
      for (const effect of effects) {
        const verdict = await this.parts.dispatcher.guard(owner, "gate.judge", () => decide(effect, tool, run));
        if (verdict === "ask") asks ??= { verdict, owner, effect };
        else if (verdict !== "allow") return { verdict: "deny", owner, effect };
      }
    }
    return asks;
  }
}

function denial({ owner, effect }: Objection): string {
  return `Plugin ${owner} does not let this call ${oneLine(describe(effect), 300)}.`;
}

function describe(effect: Effect): string {
  if (effect.kind === "exec") return `run ${effect.command}`;
  return effect.kind === "network" ? `reach ${effect.url}` : `${effect.kind} ${effect.path}`;
}
