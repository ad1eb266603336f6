export type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined };
export type JsonObject = { [key: string]: Json | undefined };

/** What a provider attached to a part and wants back, such as a reasoning signature. */
export type ProviderData = Record<string, JsonObject>;

export interface TextPart {
  readonly type: "text";
  readonly text: string;
  readonly provider?: ProviderData;
}

/** A picture, a sound or a PDF. */
export interface FilePart {
  readonly type: "file";
  readonly mediaType: string;
  /** Base64. */
  readonly data: string;
  /** Where it is on disk. A model that cannot take the part is given this instead. */
  readonly path?: string;
}

export interface ReasoningPart {
  readonly type: "reasoning";
  readonly text: string;
  readonly provider?: ProviderData;
}

export interface ToolCallPart {
  readonly type: "tool-call";
  readonly callId: string;
  readonly name: string;
  readonly input: JsonObject;
  readonly provider?: ProviderData;
}

export type ContentPart = TextPart | FilePart;
export type AssistantPart = ContentPart | ReasoningPart | ToolCallPart;

export interface UserMessage {
  readonly role: "user";
  /** A `prompt` starts a turn, a `steer` was typed during one, and a `note` comes from a plugin. */
  readonly kind: "prompt" | "steer" | "note";
  /** What a note is about. A later note on the same subject overrules it. */
  readonly subject?: string;
  /** The note speaks of the place where it stands, so it must not be moved, as past a summary. */
  readonly inPlace?: boolean;
  /** The first part is the text itself; attachments follow. */
  readonly content: readonly ContentPart[];
}

export interface AssistantMessage {
  readonly role: "assistant";
  /** Who wrote it, as `provider:name`. Reasoning is replayed to this model alone. */
  readonly model: string;
  readonly content: readonly AssistantPart[];
}

export interface ToolMessage {
  readonly role: "tool";
  readonly callId: string;
  readonly name: string;
  readonly isError: boolean;
  readonly content: readonly ContentPart[];
}

/** Messages never change: to alter one, replace it. One that is part of a conversation has a rising `id`. */
export type Message = (UserMessage | AssistantMessage | ToolMessage) & { readonly id?: number };
export type StoredMessage = Message & { readonly id: number };

/** The text parts of a message or a result, joined. */
export function textOf(content: readonly AssistantPart[]): string {
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** @example userMessage("Summarise this.") */
export function userMessage(text: string, kind: UserMessage["kind"] = "prompt"): UserMessage {
  // Plugins in plain JavaScript may pass anything, and a bad message would fail every later request.
  if (typeof text !== "string") throw new TypeError(`The text of a ${kind} must be a string, not ${typeof text}.`);
  return { role: "user", kind, content: [{ type: "text", text }] };
}
