import type { Answer, QuestionChoice } from "./dialogs.ts";
import type { JsonObject } from "./messages.ts";
import type { Run } from "./run.ts";
import type { Effect, Tool, ToolCall } from "./tools.ts";

export type Verdict = "allow" | "ask" | "deny";

/** One answer that a permission offers. */
export interface Choice extends Pick<QuestionChoice, "detail" | "apart"> {
  /** `yes`, `no`, `always`, or one that the gate added. */
  readonly id: string;
  readonly label: string;
  /** What answers it in a terminal. */
  readonly key: string;
  readonly allows: boolean;
}

/** A call that waits for someone's approval. A terminal, an editor and a program each present it in their own way. */
export interface Permission {
  readonly callId: string;
  readonly tool: string;
  readonly input: Readonly<JsonObject>;
  /** Empty when the tool does not say. */
  readonly effects: readonly Effect[];
  /** A sub-agent made the call. */
  readonly delegated: boolean;
  /** What that sub-agent was asked to do. */
  readonly task?: string;
  /** Why it is asked about, where there is more to say than its effects. */
  readonly reasons: readonly string[];
  readonly choices: readonly Choice[];
  /** What the choice `always` would store. Without any, that choice is not offered. */
  readonly rules: readonly string[];
  /** Aborts when no answer is wanted any more. */
  readonly signal: AbortSignal;
  readonly remindAfterMs?: number;
}

export interface Permit {
  /** The `id` of a choice. */
  readonly choice: string;
  /** For the model to read. */
  readonly reason?: string;
  /** A `before_permission` handler answered, and nobody was asked. */
  readonly byPlugin?: boolean;
}

/** What the handlers of `before_tool_execute` have said so far. `ask` beats `allow`. */
export interface Advice {
  readonly verdict: "allow" | "ask" | undefined;
  readonly reasons: readonly string[];
}

/** A call at the gate, as `before_tool_execute` has it. */
export interface GatedCall {
  readonly run: Run;
  readonly call: ToolCall;
  readonly tool: Tool;
  readonly input: Readonly<JsonObject>;
  /** Undefined when the tool does not say. */
  readonly effects: readonly Effect[] | undefined;
  readonly advice: Advice;
}

export interface Gate {
  /** What would happen to an effect, without asking. `allow` when no plugin judges. */
  check(effect: Effect, call?: ToolCall): Promise<Verdict>;
  /** Puts effects found mid-call to `before_tool_execute`. Returns the refusal, or undefined when they pass. */
  request(call: ToolCall, effects: readonly Effect[]): Promise<string | undefined>;
  /**
   * Gives a verdict on each effect; the strictest judge wins. While there is none, clai says `no gate`. A `deny` refuses
   * the call. An `ask` is put to the user, unless the plugin has a `before_tool_execute` handler to do its own asking.
   */
  judge(decide: (effect: Effect, tool: Tool | undefined, run?: Run) => Verdict | Promise<Verdict>): () => void;
  /**
   * Asks whoever is there, from a `before_tool_execute` handler. `choices` join `yes`, `always` and `no`.
   * With `firm`, no plugin may approve in the user's place.
   */
  ask(
    event: GatedCall,
    options?: Partial<Pick<Permission, "reasons" | "choices" | "rules" | "signal" | "remindAfterMs">> & {
      readonly firm?: boolean;
    },
  ): Promise<Answer<Permit>>;
}
