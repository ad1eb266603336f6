import { afterGrace, anySignal, onAbort, unlessAborted } from "../../kit/abort.ts";
import { messageOf } from "../../kit/errors.ts";
import { formatBytes } from "../../kit/format.ts";
import type { SessionEvent } from "../../plugins/api/events.ts";
import { type ContentPart, type Message, type UserMessage, userMessage } from "../../plugins/api/messages.ts";
import type { RunResult } from "../../plugins/api/run.ts";
import { topics } from "../../plugins/api/topics.ts";
import type { Interrupts, Prompt } from "../../plugins/api/ui.ts";
import type { Dispatcher } from "../../plugins/dispatch.ts";
import { admit } from "../agent/admit.ts";
import type { AgentRuntime } from "../agent/agent.ts";
import type { History } from "../agent/run-context.ts";
import { CANCEL_GRACE_MS, Stop } from "../agent/run-context.ts";
import type { Settings } from "../settings/settings.ts";
import type { Conversation } from "../store/conversation.ts";
import { check, TEXT } from "./check-options.ts";
import type { Queue } from "./queue.ts";
import type { Recorder } from "./recorder.ts";

export const MAX_PROMPT_CHARACTERS = 10 * 1024 * 1024;
const CANCELLED = "The turn was cancelled here. Go on with it only if the user asks for that.";
const UNANSWERED = "That prompt got no reply. Act on it only if the user asks for that.";
const TURN_END_LIMIT_MS = 15_000;

/** `typed` is the command that the prompt came from, which front ends have been shown already. */
type Entering = Prompt & { readonly typed?: string };

interface Parts {
  readonly dispatcher: Dispatcher;
  readonly settings: Settings;
  readonly queue: Queue;
  readonly agent: AgentRuntime;
  readonly recorder: Recorder;
  readonly instructions: string | undefined;
  conversation(): Conversation;
  /** Why no turn can run. */
  obstacle(): string | undefined;
  emit(event: SessionEvent): void;
}

/** The user's turns, and the steers and notes that reach one in flight. */
export class Turns {
  active = false;
  /** Typed during the turn, and not yet read by the model. */
  readonly steers: string[] = [];
  private notes: UserMessage[] = [];
  private wakeWanted = false;

  constructor(private readonly parts: Parts) {}

  submit(prompt: Prompt): void {
    check("A prompt", prompt.text, TEXT);
    this.parts.queue.push({ isTurn: true, run: (interrupts) => this.run(prompt, interrupts) });
  }

  steer(text: string): void {
    check("A steer", text, TEXT);
    if (!this.active) return this.submit({ text });
    this.steers.push(text);
    this.parts.dispatcher.emit(topics.steers, [...this.steers]);
  }

  takeSteers(count = Infinity): string[] {
    const taken = this.steers.splice(0, count);
    if (taken.length > 0) this.parts.dispatcher.emit(topics.steers, [...this.steers]);
    return taken;
  }

  note(text: string, { wake = false, subject }: { wake?: boolean; subject?: string } = {}): void {
    this.notes.push({ ...userMessage(text, "note"), subject });
    this.wakeWanted ||= wake;
    if (!this.active) this.settleNotes();
  }

  /** Notes that waited for a first message belong to the conversation that is being left. */
  forgetNotes(): void {
    this.notes = [];
  }

  /** Without a prompt, the turn answers the notes that are waiting. */
  async run(prompt: Entering | undefined, { signal, forced }: Interrupts): Promise<void> {
    const { dispatcher, settings, queue, recorder, emit } = this.parts;
    const conversation = this.parts.conversation();
    const started = performance.now();
    const { timeout_s } = settings.shell;
    const timedOut = new AbortController();
    const stop = () => timedOut.abort(new Stop(`Stopped after ${timeout_s} s (--timeout).`, "timeout_s"));
    const timer = timeout_s && setTimeout(stop, timeout_s * 1000);
    // Background sub-agents hold on to this signal, so nothing may abort it once the turn is over.
    const turn = new AbortController();
    const listeners = [signal, timedOut.signal].map((cause) => onAbort(cause, () => turn.abort(cause.reason)));

    this.active = true;
    recorder.begin();
    const lastBefore = conversation.messages.at(-1);
    const result = await this.converse(prompt, turn.signal, forced).catch((error) => endingOf(error, turn.signal));
    for (const stopListening of listeners) stopListening();
    this.active = false;

    // Or a prompt that was taken back at once would seem to be part of the next.
    if (result.outcome === "cancelled" && conversation.messages.at(-1) !== lastBefore)
      this.notes.unshift(noteInPlace(CANCELLED));
    // A steer that the model never read becomes the next turn.
    const unread = this.takeSteers().join("\n\n");
    if (unread) queue.push({ line: unread, run: (next) => this.run({ text: unread }, next) }, { first: true });
    // After a cancel the user has the floor.
    if (result.outcome !== "completed" || unread) this.wakeWanted = false;
    const ending = { ...result, durationMs: performance.now() - started };
    emit({ type: "turn_end", ...ending });
    // After a cancelled turn the handlers have real work to do. A cancel while they run is meant for them.
    const afterCancel = afterGrace(signal, signal.aborted ? TURN_END_LIMIT_MS : CANCEL_GRACE_MS);
    const overdue = anySignal(forced, afterCancel, afterGrace(timedOut.signal, CANCEL_GRACE_MS));
    await unlessAborted(dispatcher.fire("turn_end", ending), overdue).catch(() => {
      if (!forced.aborted)
        dispatcher.problem("error", ["clai goes on without waiting.", ...dispatcher.unfinished()].join(" "));
    });
    clearTimeout(timer);
    recorder.end();
    this.settleNotes();
    conversation.releaseUnread();
  }

  private async converse(prompt: Entering | undefined, signal: AbortSignal, forced: AbortSignal): Promise<RunResult> {
    const { agent, dispatcher, recorder, instructions, emit } = this.parts;
    if (prompt) await this.enter(prompt, false, signal);
    else emit({ type: "turn_start" });
    const beforeStep = async () => {
      for (let [text] = this.takeSteers(1); text !== undefined; [text] = this.takeSteers(1)) {
        await this.enter({ text }, true, signal).catch((error) => {
          if (signal.aborted) throw error;
          dispatcher.problem("error", messageOf(error));
        });
      }
      this.wakeWanted = false;
      this.appendNotes();
    };
    const conversation = this.parts.conversation();
    const history: History = {
      get messages() {
        return conversation.messages;
      },
      append: (message) => recorder.append(message),
      identity: conversation,
    };
    return agent.turn({ history, beforeStep, instructions }, signal, forced);
  }

  /** The one place where the hook `turn_start` fires. */
  private async enter(prompt: Entering, steered: boolean, signal: AbortSignal): Promise<void> {
    const { dispatcher, recorder, obstacle, emit } = this.parts;
    if (prompt.text.length > MAX_PROMPT_CHARACTERS) {
      throw new Error(
        `The prompt is over ${formatBytes(MAX_PROMPT_CHARACTERS)}. Save it as a file and name that instead.`,
      );
    }
    if (!steered) emit({ type: "turn_start" });
    if (prompt.typed === undefined) emit({ type: "line", text: prompt.text });
    const recordLine = recorder.holdLine();
    const blocked = !steered && obstacle();
    if (blocked) throw new Error(blocked);
    const fields = { text: prompt.text, attachments: [...(prompt.attachments ?? [])], steered, signal };
    const { event, refusal } = await unlessAborted(dispatcher.fire("turn_start", fields), signal);
    if (refusal) throw new Stop(refusal);
    check("The text that a turn_start handler leaves", event.text, TEXT);
    if (!event.attachments.every(isPart)) {
      throw new Error('An attachment must be { type: "text", text } or { type: "file", mediaType, data }.');
    }
    const content = [{ type: "text", text: event.text } as const, ...(await admit(event.attachments, dispatcher))];
    recordLine(event.text === prompt.text ? (prompt.typed ?? event.text) : event.text);
    if (!steered && endsUnanswered(this.parts.conversation())) this.notes.unshift(noteInPlace(UNANSWERED));
    this.appendNotes();
    recorder.append({ role: "user", kind: steered ? "steer" : "prompt", content });
  }

  private settleNotes(): void {
    const { conversation, queue } = this.parts;
    // Notes alone make no session worth listing, so they wait for its first prompt.
    if (conversation().messages.length > 0) this.appendNotes();
    if (!this.wakeWanted) return;
    queue.push({
      isTurn: true,
      run: async (interrupts) => (this.wakeWanted ? this.run(undefined, interrupts) : undefined),
    });
  }

  private appendNotes(): void {
    for (const note of this.notes.splice(0)) this.parts.conversation().append(note);
  }
}

function noteInPlace(text: string): UserMessage {
  return { ...userMessage(text, "note"), inPlace: true };
}

/** As a kill or a failed request leaves it, with no word yet of what became of the last prompt. */
function endsUnanswered(conversation: Conversation): boolean {
  const last = conversation.messages.findLast(isHeard);
  if (last?.role !== "user" || last.kind === "note") return false;
  // A message that a plugin appended was in no turn, so it has no events, and waits for no reply.
  return conversation.eventsFrom(last.id).has(`before ${last.id}`);
}

/** A plugin's note answers nothing, and nor does a reply with nothing in it. */
function isHeard(message: Message): boolean {
  if (message.role === "user") return message.kind !== "note" || message.inPlace === true;
  if (message.role === "tool") return true;
  return message.content.some((part) => (part.type === "text" ? part.text.trim() : part.type !== "reasoning"));
}

/** Programs in plain JavaScript may pass anything, and a bad part would spoil the stored conversation. */
function isPart(part: ContentPart): boolean {
  if (part?.type === "file") return typeof part.mediaType === "string" && typeof part.data === "string";
  return part?.type === "text" && typeof part.text === "string";
}

function endingOf(thrown: unknown, signal: AbortSignal): RunResult {
  const error = signal.aborted ? signal.reason : thrown;
  if (error instanceof Stop) return error.result("");
  if (signal.aborted) return { outcome: "cancelled", reply: "" };
  return { outcome: "failed", reply: "", reason: messageOf(error) };
}
