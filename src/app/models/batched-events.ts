import type { Readable } from "node:stream";

/** Text waits at most about a frame. Any other event, such as the reply's end, goes on at once. */
const HOLD_MS = 50;
/** A large batch would keep keys waiting while it is drawn. */
const MAX_BATCH = 8192;
const TEXT_FIELD = /("(?:content|reasoning_content|reasoning|text|thinking|delta)": ?")((?:[^"\\]|\\.)+)"/g;
/** Fields that differ from event to event, and that no provider's code reads. */
const NOISE = /"(?:obfuscation|sequence_number)": ?"?[^",}]*"?/g;

interface Delta {
  readonly before: string;
  readonly after: string;
  /** The event without its text. */
  readonly shape: string;
  /** As it stands in the JSON, escapes and all. */
  text: string;
}

/**
 * A stream of server-sent events, in which text deltas that differ in nothing but their text are joined.
 * The SDK validates every event and passes it through five streams, which costs far more than drawing it.
 */
export function batchedEvents(source: Readable): ReadableStream<Uint8Array> {
  let [partial, ready] = ["", ""];
  let held: Delta | undefined;
  let timer: NodeJS.Timeout | undefined;
  const release = () => {
    if (held) ready += held.before + held.text + held.after;
    held = undefined;
  };

  return new ReadableStream({
    start(controller) {
      const send = () => {
        if (ready) controller.enqueue(Buffer.from(ready));
        ready = "";
      };
      // After a quiet spell the first delta goes at once, and starts the wait for the next ones.
      const tick = () => {
        timer = held && setTimeout(tick, HOLD_MS);
        release();
        send();
      };
      source.setEncoding("utf8").on("data", (chunk: string) => {
        partial += chunk;
        if (!chunk.includes("\n")) return;
        const events = partial.split(/\r?\n\r?\n/);
        partial = events.pop() ?? "";
        for (const event of events) {
          const delta = deltaOf(`${event}\n\n`);
          if (delta && held?.shape === delta.shape && held.text.length < MAX_BATCH) held.text += delta.text;
          else {
            release();
            if (delta) held = delta;
            else ready += `${event}\n\n`;
          }
        }
        if (timer) send();
        else tick();
      });
      source.on("end", () => {
        release();
        ready += partial;
        send();
        controller.close();
      });
      source.on("error", (error) => controller.error(error)).on("close", () => clearTimeout(timer));
    },
    cancel() {
      clearTimeout(timer);
      source.removeAllListeners("data").removeAllListeners("end").destroy();
    },
  });
}

/** Undefined unless the event's one piece of news is some text. */
function deltaOf(event: string): Delta | undefined {
  if (event.length > MAX_BATCH || !event.includes('"delta"') || /"tool_calls": ?\[/.test(event)) return undefined;
  const [match, ...others] = event.matchAll(TEXT_FIELD);
  if (!match || others.length > 0) return undefined;
  const [, opening = "", text = ""] = match;
  const before = event.slice(0, match.index + opening.length);
  const after = event.slice(before.length + text.length);
  return { before, after, shape: `${before}\0${after}`.replace(NOISE, ""), text };
}
