import { setMaxListeners } from "node:events";
import { anySignal, onAbort } from "../../kit/abort.ts";
import type { Agent } from "../../plugins/api/agent.ts";
import type { Gate } from "../../plugins/api/gate.ts";
import { textOf, userMessage } from "../../plugins/api/messages.ts";
import { ModelError, type ModelInfo } from "../../plugins/api/models.ts";
import type { Run, RunResult } from "../../plugins/api/run.ts";
import type { ToolCall, ToolResult } from "../../plugins/api/tools.ts";
import { CallIds } from "./call-ids.ts";
import { Gatekeeper } from "./gatekeeper.ts";
import { Loop } from "./loop.ts";
import type { AgentParts } from "./parts.ts";
import { Requester } from "./requester.ts";
import { CANCEL_GRACE_MS, memoryHistory, type RunContext } from "./run-context.ts";
import { movedRoots, narrowRoots } from "./run-roots.ts";
import { ToolRunner } from "./tool-runner.ts";

type Options<Method extends keyof Agent, Index extends number = 0> = Parameters<Agent[Method]>[Index];
type Origin = {
  parent?: ToolCall;
  signal?: AbortSignal;
  model?: string;
  cwd?: string;
  project?: string;
  task?: string;
};

/** Every way into the loop: turns, sub-agents, plain requests and direct tool calls. */
export class AgentRuntime implements Agent {
  private active = 0;
  private waiting: (() => void)[] = [];
  private count = 0;
  /** Aborts every run that is no turn. */
  private halt = new AbortController();
  private readonly ids = new CallIds();
  private readonly requester: Requester;
  private readonly tools: ToolRunner;
  readonly gate: Omit<Gate, "judge">;

  constructor(private readonly parts: AgentParts) {
    const gatekeeper = new Gatekeeper(parts);
    this.requester = new Requester(parts, this.ids);
    this.tools = new ToolRunner(parts, gatekeeper);
    this.gate = {
      check: (effect, call) => gatekeeper.check(effect, this.tools.about(call)?.tool, call?.run),
      request: (call, effects) => this.tools.authorise(call, effects),
      ask: (event, options) => gatekeeper.ask(event, options),
    };
  }

  get idle(): boolean {
    return this.active === 0;
  }

  whenIdle(): Promise<void> {
    return this.idle ? Promise.resolve() : new Promise((resolve) => this.waiting.push(resolve));
  }

  turn(
    own: Pick<RunContext, "history" | "beforeStep" | "instructions">,
    signal: AbortSignal,
    forced: AbortSignal,
  ): Promise<RunResult> {
    return this.within("turn", { signal }, own, (context) => this.loop(context), forced);
  }

  run(options: Options<"run">): Promise<RunResult> {
    const { task, instructions, effort, tools = () => true } = options;
    const parent = this.tools.about(options.parent)?.context;
    const inherited = (tool: Parameters<typeof tools>[0]) =>
      !parent || (tool.deferred ? parent.allows(tool) : parent.offered.some(({ name }) => name === tool.name));
    const own: Partial<RunContext> = {
      history: memoryHistory([userMessage(task)]),
      instructions,
      effort,
      allows: (tool) => inherited(tool) && tools(tool),
    };
    return this.within("subagent", options, own, (context) => this.loop(context));
  }

  request(options: Options<"request">): Promise<string> {
    const { purpose, messages, system = "", maxOutputTokens, middleware } = options;
    return this.within("request", options, { purpose, history: memoryHistory(messages) }, async (context) => {
      const prepare = async () => ({ model: await context.model(), system, tools: [], maxOutputTokens, middleware });
      return textOf((await this.requester.step(context, prepare)).parts);
    });
  }

  callTool(name: string, input: unknown, options: Options<"callTool", 2> = {}): Promise<ToolResult> {
    const offered = [...this.parts.registry.tools().values()].flatMap((stack) => stack[0]?.value.tool ?? []);
    return this.within("call", options, { offered }, (context) =>
      this.tools.run(context, name, input, { id: this.ids.claim() }),
    );
  }

  async model(id: string, { fresh = false, check = false } = {}): Promise<ModelInfo> {
    const { models } = this.parts;
    if (fresh) await models.refresh(models.provider(id.split(":")[0] ?? ""));
    return check ? (await import("../models/choose.ts")).checkedModel(models, id) : models.info(id);
  }

  async models(): Promise<ModelInfo[]> {
    return (await import("../models/choose.ts")).usableModels(this.parts.models);
  }

  cancelAll(): void {
    this.halt.abort();
    this.halt = new AbortController();
  }

  private loop(context: RunContext): Promise<RunResult> {
    return new Loop(this.parts, this.requester, this.tools, context).run();
  }

  private async within<Result>(
    kind: Run["kind"],
    { parent, signal: given = parent?.signal, model, cwd, project, task }: Origin,
    own: Partial<RunContext>,
    work: (context: RunContext) => Promise<Result>,
    insisted?: AbortSignal,
  ): Promise<Result> {
    const obstacle = this.parts.obstacle();
    if (obstacle) throw new Error(obstacle);
    const signal = kind === "turn" && given ? given : anySignal(given, this.halt.signal);
    const inherited = parent?.run.roots ?? this.parts.roots;
    const around = project === undefined ? inherited : movedRoots(inherited, project);
    const roots = cwd === undefined ? around : narrowRoots(around, cwd);
    const forced = new AbortController();
    // Each call that runs side by side listens to both.
    setMaxListeners(0, signal, forced.signal);
    let grace: NodeJS.Timeout | undefined;
    const listeners = [
      onAbort(insisted, () => forced.abort()),
      onAbort(signal, () => {
        grace = setTimeout(() => forced.abort(), CANCEL_GRACE_MS);
      }),
    ];
    const depth = kind === "turn" ? 0 : (parent?.run.depth ?? 0) + 1;
    const run = {
      id: `run-${++this.count}`,
      kind,
      depth,
      parentCallId: parent?.id,
      task,
      signal,
      roots,
      model: this.parts.models.current,
    };
    const ownModel = () => model ?? this.parts.models.current?.id;
    const context: RunContext = {
      run,
      forced: forced.signal,
      history: memoryHistory([]),
      purpose: kind,
      standIn: this.tools.about(parent)?.context.standIn,
      model: async () => {
        if (context.standIn?.replaces !== ownModel()) context.standIn = undefined;
        const wanted = context.standIn?.id ?? model;
        run.model = wanted ? await this.parts.models.info(wanted) : this.currentModel();
        return run.model;
      },
      switchTo(id) {
        context.standIn = { id, replaces: ownModel() };
      },
      allows: () => true,
      offered: [],
      ...own,
    };
    this.active++;
    try {
      if (model) await context.model().catch(() => {});
      return await work(context);
    } finally {
      clearTimeout(grace);
      for (const stopListening of listeners) stopListening();
      if (--this.active === 0) for (const resolve of this.waiting.splice(0)) resolve();
    }
  }

  private currentModel(): ModelInfo {
    const { models } = this.parts;
    if (!models.current) throw new ModelError("setup", models.obstacle() ?? "");
    return models.current;
  }
}
