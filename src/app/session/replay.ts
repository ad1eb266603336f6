import type { SessionEvent } from "../../plugins/api/events.ts";
import type { Message, ToolCallPart, ToolMessage } from "../../plugins/api/messages.ts";
import { textOf } from "../../plugins/api/messages.ts";
import type { Registry } from "../../plugins/registry.ts";
import { UNKNOWN_OUTCOME } from "../agent/repair.ts";
import { summarise } from "../agent/tool-results.ts";
import type { Conversation } from "../store/conversation.ts";
import { decodeEvents } from "../store/stored-events.ts";
import { stepEnd } from "./publish.ts";

/** One turn may hold thousands of calls. */
const MESSAGES_A_TURN = 40;

export function isPrompt(message: Message): boolean {
  return message.role === "user" && message.kind === "prompt";
}

/**
 * A conversation as the events that it was made of: its messages, and between them what the recorder stored.
 * Where nothing was stored, as in a session of the first release or after a kill, the messages alone give the events.
 */
export function replay(conversation: Conversation, registry: Registry, turns = Infinity): SessionEvent[] {
  const { messages } = conversation;
  return eventsOf(messages.slice(startOfLast(messages, turns)), conversation, registry);
}

/** Gives, when it is called, the events of some turns before those that a replay of `shownTurns` has now. */
export function earlierEvents(
  conversation: Conversation,
  registry: Registry,
  { shownTurns, turns }: { shownTurns: number; turns: number },
): () => SessionEvent[] {
  const earlier = conversation.messages.slice(0, startOfLast(conversation.messages, shownTurns));
  return () => eventsOf(earlier.slice(startOfLast(earlier, turns)), conversation, registry);
}

function startOfLast(messages: readonly Message[], turns: number): number {
  const starts = messages.flatMap((message, index) => (isPrompt(message) ? [index] : []));
  return Math.max(starts.at(-turns) ?? 0, messages.length - turns * MESSAGES_A_TURN);
}

function eventsOf(shown: readonly Message[], conversation: Conversation, registry: Registry): SessionEvent[] {
  const recorded = conversation.eventsFrom(shown[0]?.id ?? 0);
  const results = new Map(shown.flatMap((message) => (message.role === "tool" ? [[message.callId, message]] : [])));
  const tools = registry.tools();
  const events: SessionEvent[] = [];
  /** The calls of the latest reply that have no result yet, and those of them that have been announced. */
  let awaited: ToolCallPart[] = [];
  const started = new Set<string>();

  const addRecorded = (json: string | undefined): SessionEvent[] => {
    const stored = decodeEvents(json);
    for (const event of stored) {
      const call = "tool" in event && awaited.find(({ callId }) => callId === event.id);
      // Stored blocks are closed, so their ids serve no purpose, and might be taken for those of live ones.
      if (!call) events.push(event.type === "block" ? { ...event, id: 0 } : event);
      else if (event.type === "tool_call") {
        started.add(event.id);
        events.push({ ...event, input: event.input ?? call.input });
      } else if ("tool" in event) {
        awaited = awaited.filter((other) => other !== call);
        events.push({ ...event, input: event.input ?? call.input, output: outputOf(results.get(event.id)) });
      }
    }
    return stored;
  };
  const addUnrecorded = (call: ToolCallPart, result?: ToolMessage) => {
    const { callId: id, name, input } = call;
    const state = { id, runId: "", tool: name, input, summary: summarise(tools.get(name)?.[0]?.value.tool, input) };
    awaited = awaited.filter((other) => other !== call);
    if (!started.delete(id)) events.push({ type: "tool_call", ...state, status: "running", output: "" });
    const status = result && !result.isError ? "done" : "failed";
    events.push({ type: "tool_result", ...state, status, output: outputOf(result) });
  };

  for (const message of shown) {
    if (message.role !== "tool") for (const call of awaited) addUnrecorded(call);
    const before = addRecorded(recorded.get(`before ${message.id}`));
    if (message.role === "tool") {
      const call = awaited.find(({ callId }) => callId === message.callId);
      if (call) addUnrecorded(call, message);
    } else if (message.role === "assistant") {
      for (const part of message.content) {
        if ((part.type === "text" || part.type === "reasoning") && part.text)
          events.push({ type: part.type, text: part.text });
      }
      events.push(stepEnd(message));
      awaited = message.content.filter((part) => part.type === "tool-call");
    } else if (message.kind !== "note" && !before.some(({ type }) => type === "line")) {
      if (message.kind === "prompt") events.push({ type: "turn_start" });
      events.push({ type: "line", text: textOf(message.content.slice(0, 1)) });
    }
    addRecorded(recorded.get(`after ${message.id}`));
  }
  for (const call of awaited) addUnrecorded(call);
  return events;
}

function outputOf(result: ToolMessage | undefined): string {
  return result ? textOf(result.content) : UNKNOWN_OUTCOME;
}
