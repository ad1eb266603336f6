import type { Message } from "../../plugins/api/messages.ts";

const ROLES = ["user", "assistant", "tool"];

/** Undefined for a record that is torn or is no message. */
export function parseMessage(json: string | undefined): Message | undefined {
  try {
    const message = JSON.parse(json ?? "");
    return ROLES.includes(message.role) && message.content.every(isWhole) ? message : undefined;
  } catch {
    return undefined;
  }
}

function isWhole({ text, data, callId }: Record<string, unknown>): boolean {
  return typeof text === "string" || typeof data === "string" || typeof callId === "string";
}
