import type { LanguageModelV3, LanguageModelV3CallOptions, SharedV3Warning } from "@ai-sdk/provider";
import { onAbort, unlessAborted } from "../../kit/abort.ts";
import { messageOf } from "../../kit/errors.ts";
import { ModelError } from "../../plugins/api/models.ts";
import type { ShellSettings } from "../settings/shell-schema.ts";
import { classify } from "./classify.ts";
import { JoinedText, type TextDelta } from "./joined-text.ts";
import { LeadingThink } from "./leading-think.ts";
import type { Reply } from "./reply.ts";

type Timeout = "first_token_timeout_s" | "idle_timeout_s";

interface Options {
  readonly signal: AbortSignal;
  readonly limits: Pick<ShellSettings, Timeout | "require_finish_reason">;
  /** The server may send nothing of a call until the model has written all of it. */
  readonly holdsCallsBack: boolean;
  /** The server may leave a model's `<think>` block in the text. */
  readonly thinksInText: boolean;
  /** The most tokens that the server has taken in one request. */
  readonly largestAccepted: number;
  onText(delta: TextDelta): void;
  onCallDraft(draft: { name: string; characters: number }): void;
  onWarning(warning: SharedV3Warning): void;
}

/** These say that the server is there, not that the model has begun. */
const PREAMBLE = new Set(["stream-start", "response-metadata", "raw"]);
/** Finish reasons that say that the service failed, and not that the model had finished. */
const FAILED_ENDINGS = new Set([
  "error",
  // Gemini
  "OTHER",
  "UNEXPECTED_TOOL_CALL",
  "MALFORMED_RESPONSE",
  "TOO_MANY_TOOL_CALLS",
  "MISSING_THOUGHT_SIGNATURE",
  // DeepSeek
  "insufficient_system_resource",
  "aborted",
]);

/** Sends one request and streams it into `reply`. Throws a `ModelError` unless the reply is whole. */
export async function attempt(
  model: LanguageModelV3,
  call: LanguageModelV3CallOptions,
  reply: Reply,
  options: Options,
): Promise<void> {
  const { signal, limits } = options;
  const request = new AbortController();
  const stopListening = onAbort(signal, () => request.abort(signal.reason));
  const silence = silenceTimer(limits, (error) => request.abort(error));
  const patient = limits.first_token_timeout_s > limits.idle_timeout_s ? "first_token_timeout_s" : "idle_timeout_s";
  const text = new JoinedText(options.onText);
  const think = options.thinksInText ? new LeadingThink() : undefined;
  let streaming = false;
  let contentType = "";
  let draft = { name: "", characters: 0 };

  const read = async () => {
    silence.allow("first_token_timeout_s");
    const { stream, response } = await model.doStream({ ...call, abortSignal: request.signal });
    const reader = stream.getReader();
    streaming = true;
    contentType = response?.headers?.["content-type"] ?? "";
    for (let next = await reader.read(); !next.done && !request.signal.aborted; next = await reader.read()) {
      const { value } = next;
      if (value.type === "error" && !/without a finish reason/.test(messageOf(value.error))) throw value.error;
      if (value.type === "stream-start") for (const warning of value.warnings ?? []) options.onWarning(warning);
      if (PREAMBLE.has(value.type)) continue;
      if (value.type === "tool-input-start") draft = { name: value.toolName, characters: 0 };
      if (value.type === "tool-input-delta") {
        draft.characters += value.delta.length;
        options.onCallDraft(draft);
      }
      for (const part of think?.split(value) ?? [value]) {
        const delta = reply.add(part);
        if (delta) text.add(delta);
      }
      silence.allow(reply.isThinking || options.holdsCallsBack ? patient : "idle_timeout_s");
    }
  };

  try {
    await unlessAborted(read(), request.signal);
  } catch (error) {
    const cause = request.signal.aborted
      ? request.signal.reason
      : (classify(error, streaming, options.largestAccepted) ?? error);
    request.abort(cause);
    throw cause;
  } finally {
    silence.stop();
    stopListening();
    text.flush();
  }
  checkFinish(reply, limits.require_finish_reason, contentType);
}

/** Each `allow` starts the wait anew. */
function silenceTimer(limits: Options["limits"], giveUp: (error: ModelError) => void) {
  let timer: NodeJS.Timeout | undefined;
  let current: Timeout | undefined;
  return {
    allow(setting: Timeout): void {
      if (setting === current) return void timer?.refresh();
      clearTimeout(timer);
      current = setting;
      const message = `The model was silent for ${limits[setting]} s (the setting ${setting}).`;
      timer = setTimeout(() => giveUp(new ModelError("timeout", message)), limits[setting] * 1000);
    },
    stop: () => clearTimeout(timer),
  };
}

function checkFinish({ finish, parts }: Reply, required: boolean, contentType: string): void {
  const { unified, raw } = finish ?? {};
  if (raw === undefined && (!unified || unified === "other" || unified === "error")) {
    if (!required && parts.length > 0) return;
    if (parts.length === 0 && /json|html/.test(contentType)) {
      const fix = "Check that the address is a model server's, and that it can stream.";
      throw new ModelError("request", `The server answered with ${contentType}, and not a stream of events. ${fix}`);
    }
    throw new ModelError(
      "cut",
      "The reply ended early. If this server never sends a finish reason: /set require_finish_reason false",
    );
  }
  if (unified === "error" || FAILED_ENDINGS.has(raw ?? "")) {
    throw new ModelError("server", `The server ended the reply with "${raw}".`);
  }
}
