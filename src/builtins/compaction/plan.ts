import { type Message, textOf } from "clai";
import { type Cut, isTyped } from "./cut.ts";

export type Measure = (messages: readonly Message[]) => number;

export interface Plan {
  /** All before the cut, for the summary, but for the notes that a later one has overruled. */
  readonly earlier: readonly Message[];
  readonly through: number;
  readonly kept: number[];
}

/** A longer note is a result rather than a standing order, and is left to the summary. */
const LONGEST_KEPT_NOTE = 1500;
const SHORTEST_TEXT = 200;

const isPrompt = (message: Message) => message.role === "user" && message.kind === "prompt";
const subjectOf = (message: Message) => (message.role === "user" ? message.subject : undefined);

/** The latest prompt, and what the user typed since. */
export function currentRequest(messages: readonly Message[]): Message[] {
  return messages.slice(Math.max(0, messages.findLastIndex(isPrompt))).filter(isTyped);
}

/** What came before the latest prompt. */
export function earlierTurns(messages: readonly Message[]): Message[] {
  return messages.slice(0, Math.max(0, messages.findLastIndex(isPrompt)));
}

/** Where to cut messages that all have ids. Undefined when no cut would leave anything out. */
export function planCut(
  messages: readonly Message[],
  budget: { recent: number; notes: number },
  measure: Measure,
  previous: Cut | undefined,
): Plan | undefined {
  // The latest step stays whatever its size: the model has not read its results yet.
  let start = messages.findLastIndex((message) => message.role === "assistant" || isPrompt(message));
  let size = measure(messages.slice(Math.max(0, start)));
  for (let index = start - 1; index >= 0; index--) {
    const message = messages[index] as Message;
    size += measure([message]);
    if (size > budget.recent || (message.id ?? 0) <= (previous?.through ?? 0)) break;
    if (message.role !== "tool") start = index;
  }
  const earlier = messages.slice(0, Math.max(0, start));
  const latestOn = new Map(messages.map((message) => [subjectOf(message), message]));
  const inForce = earlier.filter((message) => !subjectOf(message) || latestOn.get(subjectOf(message)) === message);
  const staying = new Set([...currentRequest(messages), ...latestNotes(inForce, budget.notes, measure)]);
  if (earlier.every((message) => staying.has(message))) return undefined;
  return {
    earlier: inForce,
    through: Math.max(earlier.at(-1)?.id ?? 0, previous?.through ?? 0),
    kept: earlier.flatMap((message) => (staying.has(message) ? (message.id ?? []) : [])),
  };
}

/**
 * Notes say things such as "plan mode is on". Those with a subject still hold, so they have the first claim on the
 * budget. None of the others is kept without those after it, which may take it back.
 */
function latestNotes(messages: readonly Message[], budget: number, measure: Measure): Message[] {
  const notes = new Map<string, Message>();
  const latestFirst = messages.toReversed();
  for (const message of [...latestFirst.filter(subjectOf), ...latestFirst]) {
    if (message.role !== "user" || message.kind !== "note" || message.inPlace) continue;
    const text = textOf(message.content);
    if (text.length > LONGEST_KEPT_NOTE || notes.has(text)) continue;
    if (measure([...notes.values(), message]) > budget) break;
    notes.set(text, message);
  }
  return [...notes.values()];
}

/** The largest length of a text, up to `most` characters, at which things fit; or else the shortest worth keeping. */
export function longestThatFits(most: number, fits: (characters: number) => boolean): number {
  let [low, high] = [SHORTEST_TEXT, Math.ceil(most)];
  if (fits(high)) return high;
  while (high - low > low / 20) {
    const middle = Math.floor((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}
