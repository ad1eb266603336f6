import { inputKindOf, PICTURE_LIMITS } from "../../kit/media.ts";
import type {
  AssistantMessage,
  AssistantPart,
  ContentPart,
  Json,
  JsonObject,
  Message,
  ToolCallPart,
  ToolMessage,
} from "../../plugins/api/messages.ts";
import { userMessage } from "../../plugins/api/messages.ts";
import type { ModelInfo, Protocol } from "../../plugins/api/models.ts";

export interface RepairTarget {
  readonly model: Pick<ModelInfo, "id" | "inputs">;
  readonly protocol: Protocol | undefined;
  /** The server refused reasoning, or media, in the messages up to this id. */
  readonly refused?: { readonly reasoning?: number; readonly media?: number };
}

export const UNKNOWN_OUTCOME = "The call was interrupted and its outcome is unknown. Check before you repeat it.";
const MAX_PICTURES = 90;

/** Whatever a kill, a plugin or an odd server left in a history, the result is one that providers accept. */
export function repair(messages: readonly Message[], target: RepairTarget): Message[] {
  const repaired: Message[] = [];
  const ids = new Set<string>();
  const content = contentRepairer(messages, target);
  for (const [index, message] of messages.entries()) {
    if (message.role === "user") {
      const parts = content(message, message.content);
      if (parts.length > 0) repaired.push({ ...message, content: parts });
    }
    if (message.role !== "assistant") continue;
    const results = resultsAfter(messages, index);
    const answers: Message[] = [];
    const parts = replayable(message, target).flatMap((part): AssistantPart[] => {
      if (part.type === "reasoning") return [{ ...part, text: part.text.toWellFormed() }];
      // Providers take no files back from the assistant.
      if (part.type === "file") return [{ type: "text", text: `[${part.mediaType} shown to the user]` }];
      if (part.type === "text") return content(message, [part]);
      const call = repairCall(part, ids, message.model === target.model.id && target.protocol !== "anthropic");
      const found = results.findIndex(({ callId }) => callId === part.callId);
      const [result] = found < 0 ? [] : results.splice(found, 1);
      const output = result ? content(result, result.content) : [];
      const filler: ContentPart = { type: "text", text: result ? "(no output)" : UNKNOWN_OUTCOME };
      const isError = result?.isError ?? true;
      answers.push({
        role: "tool",
        callId: call.callId,
        name: call.name,
        isError,
        content: output.length > 0 ? output : [filler],
      });
      return [call];
    });
    if (parts.some(({ type }) => type !== "reasoning")) repaired.push({ ...message, content: parts }, ...answers);
  }
  if (repaired[0]?.role !== "user")
    repaired.unshift(userMessage("(The start of the conversation is left out.)", "note"));
  if (repaired.at(-1)?.role === "assistant") repaired.push(userMessage("Continue.", "note"));
  return repaired;
}

function resultsAfter(messages: readonly Message[], index: number): (ToolMessage & Message)[] {
  const results = [];
  for (let next = index + 1; next < messages.length && messages[next]?.role !== "assistant"; next++) {
    const message = messages[next];
    if (message?.role === "tool") results.push(message);
  }
  return results;
}

/** Reasoning goes back only to the model that wrote it, and only signed where that protocol signs it. */
function replayable(
  message: AssistantMessage & Message,
  { model, protocol, refused }: RepairTarget,
): readonly AssistantPart[] {
  const reasoning = message.content.filter((part) => part.type === "reasoning");
  const own = message.model === model.id && (message.id ?? 0) > (refused?.reasoning ?? -1);
  const signed =
    protocol === "anthropic"
      ? reasoning.every(({ provider }) => provider?.anthropic?.signature || provider?.anthropic?.redactedData)
      : protocol !== "openai" ||
        reasoning.length === 0 ||
        reasoning.some(({ provider }) => provider?.openai?.reasoningEncryptedContent);
  if (own && signed) return message.content;
  // The other parts' provider data may point at the reasoning, so it goes too.
  return message.content.flatMap((part) => (part.type === "reasoning" ? [] : [{ ...part, provider: undefined }]));
}

/** Some models want their own odd ids back. Any other id must be one that every provider takes. */
function repairCall(part: ToolCallPart, ids: Set<string>, own: boolean): ToolCallPart {
  const usable = own ? part.callId !== "" && part.callId.isWellFormed() : /^[\w-]{1,40}$/.test(part.callId);
  let callId = usable ? part.callId : `call_${ids.size}`;
  for (let attempt = ids.size; ids.has(callId); attempt++) callId = `call_${attempt}`;
  ids.add(callId);
  const isObject = typeof part.input === "object" && part.input !== null && !Array.isArray(part.input);
  const name = part.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
  return { ...part, callId, name, input: isObject ? (wellFormed(part.input) as JsonObject) : {} };
}

function wellFormed(value: Json | undefined): Json | undefined {
  if (typeof value === "string") return value.toWellFormed();
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => wellFormed(item) ?? null);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key.toWellFormed(), wellFormed(item)]));
}

function contentRepairer(messages: readonly Message[], { model, refused }: RepairTarget) {
  const files = messages.flatMap(({ content }) => content.filter((part) => part.type === "file"));
  const tooOld = new Set<unknown>(files.slice(0, -MAX_PICTURES));
  return (message: Message, parts: readonly ContentPart[]): ContentPart[] =>
    parts.flatMap((part): ContentPart[] => {
      if (part.type === "text") return /\S/.test(part.text) ? [{ ...part, text: part.text.toWellFormed() }] : [];
      const kind = inputKindOf(part.mediaType);
      const why =
        ((!kind || !model.inputs.includes(kind)) && "this model does not accept that kind of input") ||
        (kind === "image" && part.data.length > PICTURE_LIMITS.base64Length && "it is too large") ||
        ((message.id ?? 0) <= (refused?.media ?? -1) && "the server refused it") ||
        (tooOld.has(part) && "the conversation holds too many");
      const note = `[${part.mediaType}${part.path ? ` at ${part.path}` : ""} is left out: ${why}.]`;
      return [why ? { type: "text", text: note.toWellFormed() } : part];
    });
}
