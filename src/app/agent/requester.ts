import { setTimeout as sleep } from "node:timers/promises";
import { unlessAborted } from "../../kit/abort.ts";
import { formatCount, formatDuration } from "../../kit/format.ts";
import { letKeysIn } from "../../kit/slices.ts";
import { estimateTokens } from "../../kit/tokens.ts";
import type { AssistantMessage, Message } from "../../plugins/api/messages.ts";
import { ModelError, type ModelInfo, type UsageRecord } from "../../plugins/api/models.ts";
import type { ToolSpec } from "../../plugins/api/tools.ts";
import { topics } from "../../plugins/api/topics.ts";
import { RequestTrace } from "../../plugins/costs/request-trace.ts";
import type { RequestOptions } from "../models/models.ts";
import { attempt } from "./attempt.ts";
import type { CallIds } from "./call-ids.ts";
import { isTransient } from "./classify.ts";
import { Mender, type Sent } from "./mender.ts";
import type { AgentParts } from "./parts.ts";
import { toPrompt, toTool } from "./prompt.ts";
import { readRefusal } from "./refusal.ts";
import { Repairer } from "./repair.ts";
import { Reply } from "./reply.ts";
import { type RunContext, Stop } from "./run-context.ts";

export interface Prepared extends RequestOptions {
  readonly model: ModelInfo;
  readonly system: string;
  readonly tools: readonly ToolSpec[];
}

type Request = Prepared & Sent;

/** Whether a step's latest try has shown text. If it is tried again, front ends must be told to drop that text. */
interface Shown {
  text: boolean;
}

/** From this many messages, one pass over a request takes long enough to be felt. */
const MANY_MESSAGES = 2000;
const LONGEST_WAIT_MS = 60_000;
const PLUGIN_RETRIES = 3;
/** A server that counts under this share of our estimate has probably cut the prompt. */
const SUSPICIOUS_SHARE = 0.45;
/** In tokens. A shorter prompt fits even a small default window. */
const SMALLEST_CUT_PROMPT = 4000;

/** One step's request: its hooks, the repair pass, the only retry layer, and the usage record. */
export class Requester {
  private readonly mender: Mender;
  private readonly estimates = new WeakMap<Message, number>();
  private readonly repairers = new WeakMap<object, Repairer>();
  /** What has been said of a model, and need not be said again. */
  private readonly said = new Set<string>();

  constructor(
    private readonly parts: Pick<AgentParts, "dispatcher" | "settings" | "models" | "record" | "log">,
    private readonly ids: CallIds,
  ) {
    this.mender = new Mender(parts);
  }

  /** Appends the reply to the run's history, and on a cancel the text that had arrived. */
  async step(context: RunContext, prepare: () => Promise<Prepared>): Promise<Reply> {
    const { run, history } = context;
    const mended = new Set<string>();
    const pluginRetries = new Map<string, number>();
    for (let failures = 1; ; failures++) {
      const request = await this.build(context, await prepare());
      context.shown = request.tools.map(({ name }) => name);
      const shown = { text: false };
      try {
        return await this.sendWithRetries(context, request, shown);
      } catch (error) {
        if (!(error instanceof ModelError) || run.signal.aborted) throw error;
        let again = await this.mender.learn(error, request);
        if (!again && !mended.has(error.kind)) {
          again = await this.mender.mend(error, request, history);
          if (again) mended.add(error.kind);
          // The mender has told the user.
          if (again && error.kind === "tools") this.said.add(`${request.model.id} has no tools`);
        }
        if (!again && !(await this.pluginsRetry(context, request.model, error, pluginRetries))) throw error;
        const retry = { run, attempt: failures, attempts: failures, waitMs: 0, reason: error.message };
        if (shown.text) this.parts.dispatcher.emit(topics.retries, retry);
      }
    }
  }

  private async build({ run, history, origins }: RunContext, prepared: Prepared): Promise<Request> {
    const { dispatcher, models } = this.parts;
    const { protocol } = models.providerOf(prepared.model);
    const middleware = [...(prepared.middleware ?? [])];
    const fields = { ...prepared, run, protocol, middleware, messages: [...history.messages] };
    const thread = { conversation: history.identity, model: prepared.model.id };
    const trace = run.kind === "turn" && origins ? new RequestTrace(thread, origins, fields) : undefined;
    await pauseIfMany(fields.messages);
    const firing = dispatcher.fire("before_model_request", fields, { afterEach: (owner) => trace?.handled(owner) });
    const { event, refusal } = await unlessAborted(firing, run.signal);
    if (refusal) throw new Stop(refusal);
    if (trace) dispatcher.requestCosts.add(trace, dispatcher.lastEmitter(topics.contextCuts));
    // The model is looked up again, since a handler may have fetched more facts of it, such as its price.
    const model = models.current?.id === prepared.model.id ? models.current : await models.info(prepared.model.id);
    if (!prepared.model.tools && run.kind !== "call" && this.isNews(`${model.id} has no tools`)) {
      dispatcher.problem(
        "warning",
        `${model.id} takes no tools, so it can only answer in words. /model picks another.`,
      );
    }
    const { takesNoReasoning, fileBudget } = this.mender.about(model);
    const refused = this.mender.refusedIn(history);
    const repairer = this.repairers.get(history.identity ?? history) ?? new Repairer();
    this.repairers.set(history.identity ?? history, repairer);
    await pauseIfMany(event.messages);
    const target = { model, protocol, refused, takesNoReasoning, fileBudget };
    const messages = await repairer.repair(event.messages, target);
    const tools = this.mender.usableTools(model, event.tools);
    return { ...prepared, model, system: event.system, tools, messages, middleware: event.middleware };
  }

  /** Whether a handler asks for another try. `tries` counts by model: each that a plugin moves on to has its own. */
  private async pluginsRetry(context: RunContext, used: ModelInfo, error: ModelError, tries: Map<string, number>) {
    const { run } = context;
    const { limit } = error.details;
    const model = limit ? await this.parts.models.learn(used.id, { contextWindow: limit }) : used;
    let again = false;
    const retry = () => {
      again = true;
    };
    const retryWith = (other: string) => {
      context.switchTo(other);
      retry();
    };
    const fields = { run, model, error, retry, retryWith };
    await unlessAborted(this.parts.dispatcher.fire("model_request_error", fields), run.signal);
    const count = (tries.get(model.id) ?? 0) + 1;
    tries.set(model.id, count);
    return again && count <= PLUGIN_RETRIES;
  }

  private async sendWithRetries(context: RunContext, request: Request, shown: Shown): Promise<Reply> {
    const { run } = context;
    const { retries, retry_delay_ms } = this.parts.settings.shell;
    for (let tries = 1; ; tries++) {
      try {
        shown.text = false;
        return await this.send(context, request, shown);
      } catch (error) {
        if (!(error instanceof ModelError) || !isTransient(error) || run.signal.aborted) throw error;
        const { kind, message: reason, details } = error;
        const waitMs = details.retryAfterMs ?? Math.min(LONGEST_WAIT_MS, retry_delay_ms * 2 ** (tries - 1));
        if (waitMs > LONGEST_WAIT_MS) {
          throw new ModelError(kind, `${reason} (The server asks for a wait of ${formatDuration(waitMs)}.)`, details);
        }
        if (tries > retries) throw error;
        this.parts.dispatcher.emit(topics.retries, { run, attempt: tries, attempts: retries, waitMs, reason });
        await sleep(waitMs, undefined, { signal: run.signal });
      }
    }
  }

  private async send(context: RunContext, request: Request, shown: Shown): Promise<Reply> {
    const { run } = context;
    const { id } = request.model;
    this.ids.avoidThoseOf(context.history);
    const reply = new Reply((wanted) => this.ids.claim(wanted));
    try {
      await this.stream(context, request, reply, shown);
    } catch (error) {
      const text = reply.parts.flatMap((part) =>
        part.type === "text" && part.text.trim() ? [{ type: part.type, text: part.text }] : [],
      );
      if (run.signal.aborted && text.length > 0)
        this.keep(context, request, { role: "assistant", model: id, content: text }, reply);
      throw error;
    }
    const refusal = readRefusal(reply);
    const message = { role: "assistant", model: id, content: refusal?.kept ?? reply.parts } as const;
    const usage = this.keep(context, request, message, reply);
    const fields = { run, message, usage, cut: reply.finish?.unified === "length" };
    await unlessAborted(this.parts.dispatcher.fire("after_model_request", fields), context.forced);
    if (refusal) throw new Error(refusal.reason);
    const { unified, raw } = reply.finish ?? {};
    if (unified === "other" && raw && this.isNews(`${id} ending ${raw}`)) {
      this.parts.dispatcher.problem("warning", `${id} ended its reply with "${raw}", which clai takes for complete.`);
    }
    return reply;
  }

  private async stream({ run }: RunContext, request: Request, reply: Reply, shown: Shown): Promise<void> {
    const { dispatcher, settings, models, log } = this.parts;
    const lessons = this.mender.about(request.model);
    const connecting = models.connect(request.model, lessons.adjustments, request);
    const model = await unlessAborted(connecting, run.signal);
    const { protocol, local = false } = models.providerOf(request.model);
    await pauseIfMany(request.messages);
    const tools = request.tools.map((spec) => toTool(spec, protocol));
    const call = {
      ...models.options(request.model, lessons.adjustments, request),
      prompt: toPrompt(request.system, request.messages, protocol),
      tools: tools.length > 0 ? tools : undefined,
    };
    await pauseIfMany(request.messages);
    await attempt(model, call, reply, {
      signal: run.signal,
      limits: settings.shell,
      holdsCallsBack: local && protocol !== undefined && tools.length > 0,
      thinksInText: protocol === "openai-compatible",
      largestAccepted: lessons.largestAccepted,
      onText(delta) {
        shown.text = true;
        dispatcher.emit(topics.textDeltas, { run, ...delta });
      },
      onCallDraft: (draft) => dispatcher.emit(topics.callDrafts, { run, ...draft }),
      onWarning: (warning) => {
        const line = `${request.model.id}: ${JSON.stringify(warning)}`;
        if (this.isNews(line)) log.write("clai", "%s", line);
      },
    });
    lessons.largestAccepted = Math.max(lessons.largestAccepted, reply.usage?.inputTokens?.total ?? 0);
  }

  private keep(
    { history, purpose }: RunContext,
    request: Request,
    message: AssistantMessage,
    reply: Reply,
  ): UsageRecord {
    history.append(message);
    const { model } = request;
    const estimate = this.estimate(request);
    const { inputTokens: input, outputTokens: output } = reply.usage ?? {};
    const usage = {
      model: model.id,
      purpose,
      inputTokens: input?.total || estimate,
      outputTokens: output?.total || estimateTokens({ messages: [message] }),
      cacheReadTokens: input?.cacheRead ?? 0,
      cacheWriteTokens: input?.cacheWrite ?? 0,
      estimated: !input?.total,
      price: model.price,
      cost: reply.cost,
    };
    this.parts.record(usage);
    this.warnOfCutting(request, usage.inputTokens, estimate);
    return usage;
  }

  private estimate({ system, tools, messages }: Request): number {
    let tokens = estimateTokens({ system, tools });
    for (const message of messages) {
      const own = this.estimates.get(message) ?? estimateTokens({ messages: [message] });
      this.estimates.set(message, own);
      tokens += own;
    }
    return tokens;
  }

  private warnOfCutting({ model, messages }: Request, counted: number, estimate: number): void {
    if (estimate <= SMALLEST_CUT_PROMPT || counted >= estimate * SUSPICIOUS_SHARE) return;
    // Servers count files and reasoning in ways that the estimate cannot follow.
    const onlyText = messages.every(({ content }) =>
      content.every(({ type }) => type !== "file" && type !== "reasoning"),
    );
    if (!onlyText || !this.isNews(`${model.id} cuts`)) return;
    this.parts.dispatcher.problem(
      "warning",
      `The server counted ${formatCount(counted)} tokens of about ${formatCount(estimate)}, so it may be cutting the prompt. Raise its context size (Ollama: OLLAMA_CONTEXT_LENGTH or num_ctx; llama.cpp: -c).`,
    );
  }

  private isNews(what: string): boolean {
    if (this.said.has(what)) return false;
    this.said.add(what);
    return true;
  }
}

async function pauseIfMany(messages: readonly Message[]): Promise<void> {
  if (messages.length >= MANY_MESSAGES) await letKeysIn();
}
