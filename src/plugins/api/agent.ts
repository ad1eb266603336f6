import type { ContentPart, Message, StoredMessage } from "./messages.ts";
import type { ModelInfo, UsageRecord } from "./models.ts";
import type { Effect, Tool, ToolCall, ToolResult } from "./tools.ts";

/** One pass through the agent loop. */
export interface Run {
  readonly id: string;
  /** `turn` is the user's conversation; the others come from `agent.run`, `agent.request` and `agent.callTool`. */
  readonly kind: "turn" | "subagent" | "request" | "call";
  /** 0 for a turn, 1 for its sub-agents, and so on. */
  readonly depth: number;
  /** The call that started it. */
  readonly parentCallId?: string;
  readonly signal: AbortSignal;
}

export interface RunResult {
  /** `stopped` means by a limit or a plugin; `cancelled`, by the user. */
  readonly outcome: "completed" | "cancelled" | "stopped" | "failed";
  /** The last text that the model wrote. */
  readonly reply: string;
  /** Why it did not complete. */
  readonly reason?: string;
}

export interface Agent {
  /** Runs a sub-agent in a fresh context. With `parent`, it has at most the parent's tools. */
  run(options: {
    task: string;
    instructions?: string;
    model?: string;
    tools?: (tool: Tool) => boolean;
    parent?: ToolCall;
    /** Defaults to the parent's. Pass another to outlive the turn. */
    signal?: AbortSignal;
  }): Promise<RunResult>;
  /** Makes one request without tools and returns its text. Throws `ModelError` when the provider fails it. */
  request(options: {
    purpose: string;
    messages: readonly Message[];
    system?: string;
    model?: string;
    maxOutputTokens?: number;
    signal?: AbortSignal;
  }): Promise<string>;
  /** Calls any plugin's tool, through validation, the gate and the hooks. */
  callTool(name: string, input: unknown, options?: { parent?: ToolCall; signal?: AbortSignal }): Promise<ToolResult>;
  /** What is known of a model, by `provider:name`. */
  model(id: string): Promise<ModelInfo>;
}

export interface Session {
  readonly id: string;
  readonly name: string | undefined;
  readonly messages: readonly StoredMessage[];
  /** Every request of this session, rewound turns included. */
  readonly usage: readonly UsageRecord[];
  /** Tokens in the window after the latest step. */
  readonly contextTokens: number;
  /** Undefined until one is chosen. */
  readonly model: ModelInfo | undefined;
  /** A turn, a command or a mode's line is running. */
  readonly busy: boolean;
  rename(name: string): void;
  /** Changes the model for this process. */
  setModel(id: string): Promise<void>;
  /** Queues a prompt. It is never read as a command. */
  submit(text: string, attachments?: readonly ContentPart[]): void;
  /** Sends text to the running turn at its next step; otherwise as `submit`. */
  steer(text: string): void;
  /** Tells the model something before its next request. `wake` starts a turn if none would read it. */
  note(text: string, options?: { wake?: boolean }): void;
  /** Appends ready-made messages. Only between turns. */
  append(messages: readonly Message[]): void;
  /** The next three work only between turns. */
  startNew(): Promise<void>;
  fork(): Promise<void>;
  /** Makes the message with this id the last one, an earlier one or one rewound past. 0 is the start. */
  rewind(id: number): void;
  quit(): void;
}

export type Verdict = "allow" | "ask" | "deny";

export interface Gate {
  /** What would happen to an effect, without asking. `allow` when no plugin judges. */
  check(effect: Effect, call?: ToolCall): Promise<Verdict>;
  /** Puts effects found mid-call to `before_tool_execute`. Returns the refusal, or undefined when they pass. */
  request(call: ToolCall, effects: readonly Effect[]): Promise<string | undefined>;
  /** Answers `check`; the strictest judge wins. While there is none, clai says `no gate`. */
  judge(decide: (effect: Effect, tool: Tool | undefined) => Verdict | Promise<Verdict>): () => void;
}
