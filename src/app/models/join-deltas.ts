const MAX_EVENT = 8192;
const TEXT_FIELD = /("(?:content|reasoning_content|reasoning|text|thinking|delta)": ?")((?:[^"\\]|\\.)+)"/g;
const STRING_BODY = /^(?:[^"\\\n]|\\.)+$/;
/** Fields that differ from event to event, and that no provider's code reads. */
const NOISE = /"(?:obfuscation|sequence_number)": ?"?[^",}]*"?/g;

interface Delta {
  readonly before: string;
  readonly after: string;
  /** As it stands in the JSON, escapes and all. */
  text: string;
}

/**
 * Server-sent events, with each run of text deltas that differ in nothing but their text joined into one.
 * The SDK validates every event and passes it through five streams, which costs far more than drawing it.
 */
export function joinDeltas(events: readonly string[]): { joined: string; endsInText: boolean } {
  let joined = "";
  let held: Delta | undefined;
  for (const event of events) {
    const more = held && textBetween(event, held);
    const delta = more ? undefined : deltaOf(event);
    if (held && more) held.text += more;
    else if (held && delta && shapeOf(held) === shapeOf(delta)) held.text += delta.text;
    else {
      joined += eventOf(held) + (delta ? "" : `${event}\n\n`);
      held = delta;
    }
  }
  // The Responses API streams a call's arguments in the same form as text.
  const endsInText = held !== undefined && !(held.before + held.after).includes("function_call");
  return { joined: joined + eventOf(held), endsInText };
}

/** The quick way, for the usual event: the one before, with other text. */
function textBetween(event: string, { before, after }: Delta): string | undefined {
  if (event.length > MAX_EVENT || event.slice(0, before.length) !== before || !event.endsWith(after)) return undefined;
  const text = event.slice(before.length, -after.length);
  return STRING_BODY.test(text) ? text : undefined;
}

/** Undefined unless the event's one piece of news is some text. */
function deltaOf(event: string): Delta | undefined {
  if (event.length > MAX_EVENT || !event.includes('"delta"') || /"tool_calls": ?\[/.test(event)) return undefined;
  const [match, other] = event.matchAll(TEXT_FIELD);
  if (!match || other) return undefined;
  const [, opening = "", text = ""] = match;
  const before = event.slice(0, match.index + opening.length);
  return { before, after: event.slice(before.length + text.length), text };
}

function shapeOf({ before, after }: Delta): string {
  return `${before}\0${after}`.replace(NOISE, "");
}

function eventOf(delta: Delta | undefined): string {
  return delta ? `${delta.before}${delta.text}${delta.after}\n\n` : "";
}
