import type { Message, StoredMessage } from "../../plugins/api/messages.ts";

/** Undefined for a record that is torn or is no message. */
export function parseMessage(json: string | undefined): Message | undefined {
  try {
    const message = JSON.parse(json ?? "");
    const whole = (part: Record<string, unknown>) =>
      [part.text, part.data, part.callId].some((field) => typeof field === "string");
    return ["user", "assistant", "tool"].includes(message.role) && message.content.every(whole) ? message : undefined;
  } catch {
    return undefined;
  }
}

export interface HeldMessage {
  readonly message: StoredMessage;
  /** Drops the content from memory unless it was read since the last call. Reading it again loads it. */
  releaseIfUnread(): void;
}

/** Keeps memory level in a long session: what a compaction has cut is read by no one, so it stays on disk alone. */
export function holdMessage(
  id: number,
  { content: first, ...header }: Message,
  load: () => string | undefined,
): HeldMessage {
  let content: Message["content"] | undefined = first;
  let read = true;
  const message = {
    ...header,
    id,
    get content() {
      read = true;
      content ??= parseMessage(load())?.content ?? [];
      return content;
    },
  };
  return {
    message: message as StoredMessage,
    releaseIfUnread() {
      if (!read) content = undefined;
      read = false;
    },
  };
}
