import type { ModelInfo } from "./models.ts";
import type { Roots } from "./places.ts";

/** One pass through the agent loop. */
export interface Run {
  readonly id: string;
  /** `turn` is the user's conversation; the others come from `agent.run`, `agent.request` and `agent.callTool`. */
  readonly kind: "turn" | "subagent" | "request" | "call";
  /** 0 for a turn, 1 for its sub-agents, and so on. */
  readonly depth: number;
  /** The call that started it. */
  readonly parentCallId?: string;
  /** What a sub-agent was asked to do. */
  readonly task?: string;
  readonly signal: AbortSignal;
  /** The model that it talks to. Undefined while none is set. */
  readonly model: ModelInfo | undefined;
  /** Where its tools work: `host.roots`, unless `agent.run` gave it a folder or a project. */
  readonly roots: Roots;
}

export interface RunResult {
  /** `stopped` means by a limit or a plugin; `cancelled`, by the user. */
  readonly outcome: "completed" | "cancelled" | "stopped" | "failed";
  /** The last text that the model wrote. */
  readonly reply: string;
  /** Why it did not complete. */
  readonly reason?: string;
  /** The setting whose limit stopped it. */
  readonly limit?: "max_steps" | "max_tool_calls" | "timeout_s";
}
