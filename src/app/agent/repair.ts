import { inputKindOf, PICTURE_LIMITS } from "../../kit/media.ts";
import { inSlices } from "../../kit/slices.ts";
import type {
  AssistantMessage,
  AssistantPart,
  ContentPart,
  FilePart,
  Json,
  JsonObject,
  Message,
  ReasoningPart,
  ToolCallPart,
  ToolMessage,
} from "../../plugins/api/messages.ts";
import { userMessage } from "../../plugins/api/messages.ts";
import type { ModelInfo, Protocol } from "../../plugins/api/models.ts";
import { withoutRefused } from "./refusal.ts";

export interface RepairTarget {
  readonly model: Pick<ModelInfo, "id" | "inputs">;
  readonly protocol: Protocol | undefined;
  /** The server refused reasoning, or media, in the messages up to this id. */
  readonly refused?: { readonly reasoning?: number; readonly media?: number };
  readonly takesNoReasoning?: boolean;
  /** The most base64 that a request may hold. */
  readonly fileBudget?: number;
}

export const UNKNOWN_OUTCOME = "The call was interrupted and its outcome is unknown. Check before you repeat it.";
const MAX_PICTURES = 90;
/** Anthropic takes 32 MB in a request, and a full window of text is about 4 MB. */
const FILE_BUDGET = 24 * 1024 * 1024;

type ContentRepairer = (parts: readonly ContentPart[]) => ContentPart[];

/** A user's message, or a reply with its results, as it is sent. */
interface Repaired {
  /** The results that it was made from. */
  readonly results: readonly Message[];
  readonly messages: readonly Message[];
  readonly callIds: readonly string[];
}

/**
 * Whatever a kill, a plugin or an odd server left in a history, the result is one that providers accept. Messages are
 * immutable, so what was made of one for the last request serves again, and a step's work does not grow with the history.
 */
export class Repairer {
  private last = { target: "", repaired: new Map<Message, Repaired>() };

  async repair(history: readonly Message[], target: RepairTarget): Promise<Message[]> {
    const messages = withoutRefused(history, target.model.id);
    const key = JSON.stringify(target);
    const known = this.last.target === key ? this.last.repaired : undefined;
    const repaired = new Map<Message, Repaired>();
    const sent: Message[] = [];
    const ids = new Set<string>();
    const content = contentRepairer(messages, target);
    await inSlices(messages.entries(), ([index, message]) => {
      if (message.role === "tool") return;
      const results = message.role === "assistant" ? resultsAfter(messages, index) : [];
      const earlier = known?.get(message);
      const isCurrent = earlier && isSame(earlier.results, results) && !earlier.callIds.some((id) => ids.has(id));
      const one = isCurrent ? earlier : repairOne(message, results, { target, ids, content });
      for (const id of one.callIds) ids.add(id);
      if (isCurrent || standsAlone(message, one)) repaired.set(message, one);
      for (const each of one.messages) sent.push(each);
    });
    this.last = { target: key, repaired };
    if (sent[0]?.role !== "user") sent.unshift(userMessage("(The start of the conversation is left out.)", "note"));
    if (sent.at(-1)?.role === "assistant") sent.push(userMessage("Continue.", "note"));
    return sent;
  }
}

function isSame(a: readonly Message[], b: readonly Message[]): boolean {
  return a.length === b.length && a.every((message, index) => message === b[index]);
}

/** Whether its form owes nothing to the rest of the history. Files compete for room, and a new id depends on the others. */
function standsAlone(message: Message, { results, callIds }: Repaired): boolean {
  const parts = [message, ...results].flatMap(({ content }): readonly AssistantPart[] => content);
  const calls = parts.filter((part) => part.type === "tool-call");
  return parts.every(({ type }) => type !== "file") && calls.every(({ callId }, index) => callId === callIds[index]);
}

function repairOne(
  message: Exclude<Message, { role: "tool" }>,
  results: readonly (ToolMessage & Message)[],
  { target, ids, content }: { target: RepairTarget; ids: Set<string>; content: ContentRepairer },
): Repaired {
  if (message.role === "user") {
    const parts = content(message.content);
    return { results, callIds: [], messages: parts.length > 0 ? [{ ...message, content: parts }] : [] };
  }
  const unclaimed = [...results];
  const answers: (ToolMessage & Message)[] = [];
  const parts = replayable(message, target).flatMap((part): AssistantPart[] => {
    if (part.type === "reasoning") return [{ ...part, text: part.text.toWellFormed() }];
    // Providers take no files back from the assistant.
    if (part.type === "file") return [{ type: "text", text: `[${part.mediaType} shown to the user]` }];
    if (part.type === "text") return content([part]);
    const call = repairCall(part, ids, message.model === target.model.id && target.protocol !== "anthropic");
    const found = unclaimed.findIndex(({ callId }) => callId === part.callId);
    const [result] = found < 0 ? [] : unclaimed.splice(found, 1);
    const output = result ? content(result.content) : [];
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
  const saysSomething = parts.some(({ type }) => type !== "reasoning");
  const messages = saysSomething ? [{ ...message, content: parts }, ...answers] : [];
  return { results, messages, callIds: answers.map(({ callId }) => callId) };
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
  { model, protocol, refused, takesNoReasoning }: RepairTarget,
): readonly AssistantPart[] {
  const reasoning = message.content.filter((part) => part.type === "reasoning");
  const own = message.model === model.id && (message.id ?? 0) > (refused?.reasoning ?? -1);
  // A cloud's package keeps the same data under its own name.
  const holds = (keys: string[]) => (part: ReasoningPart) =>
    Object.values(part.provider ?? {}).some((data) => keys.some((key) => data[key]));
  const signed =
    protocol === "anthropic"
      ? reasoning.every(holds(["signature", "redactedData"]))
      : protocol !== "openai" || reasoning.length === 0 || reasoning.some(holds(["reasoningEncryptedContent"]));
  if (own && signed) return message.content.filter(({ type }) => type !== "reasoning" || !takesNoReasoning);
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

function contentRepairer(messages: readonly Message[], target: RepairTarget): ContentRepairer {
  let leftOut: Map<FilePart, string> | undefined;
  return (parts) =>
    parts.flatMap((part): ContentPart[] => {
      if (part.type === "text") return /\S/.test(part.text) ? [{ ...part, text: part.text.toWellFormed() }] : [];
      leftOut ??= filesLeftOut(messages, target);
      const why = leftOut.get(part);
      const note = `[${part.mediaType}${part.path ? ` at ${part.path}` : ""} is left out: ${why}.]`;
      return [why ? { type: "text", text: note.toWellFormed() } : part];
    });
}

/** The files that cannot be sent, each with the reason. The newest have the first claim on what room there is. */
function filesLeftOut(messages: readonly Message[], target: RepairTarget): Map<FilePart, string> {
  const { model, refused, fileBudget = FILE_BUDGET } = target;
  const leftOut = new Map<FilePart, string>();
  let count = 0;
  let size = 0;
  const obstacle = ({ mediaType, data }: FilePart, messageId = 0) => {
    const kind = inputKindOf(mediaType);
    if (!kind || !model.inputs.includes(kind)) return "this model does not accept that kind of input";
    if (data.length > Math.min(fileBudget, kind === "image" ? PICTURE_LIMITS.base64Length : Infinity)) {
      return "it is too large";
    }
    if (messageId <= (refused?.media ?? -1)) return "the server refused it";
    count++;
    size += data.length;
    return count > MAX_PICTURES || size > fileBudget ? "the conversation holds too many" : undefined;
  };
  for (const message of messages.toReversed()) {
    if (message.role === "assistant") continue;
    for (const file of message.content.filter((part) => part.type === "file").reverse()) {
      const why = obstacle(file, message.id);
      if (why) leftOut.set(file, why);
    }
  }
  return leftOut;
}
