import type { Readable } from "node:stream";
import { joinDeltas } from "./join-deltas.ts";

/** About a frame. */
const LONGEST_REST_MS = 50;
/** A rest is at most this share of the time that text has flowed, so a quick reply is never kept waiting. */
const REST_SHARE = 0.1;
/** More at once would keep keys waiting while it is drawn. */
const MAX_BATCH_BYTES = 48 * 1024;

/**
 * A response's server-sent events, in batches. Waking for each delta costs more than all that is done with it,
 * so while text trickles in, the connection rests between frames. After any other event it is read at once.
 */
export function eventStream(source: Readable, restConnection: (ms: number) => void): ReadableStream<Uint8Array> {
  let chunks: Buffer[] = [];
  let size = 0;
  let partial = "";
  let textSince: number | undefined;
  let due: NodeJS.Immediate | undefined;
  const decoder = new TextDecoder();

  return new ReadableStream({
    start(controller) {
      /** Returns whether the last event was text. */
      const send = (): boolean => {
        const text = decoder.decode(Buffer.concat(chunks), { stream: true });
        [chunks, size, partial] = [[], 0, partial + text];
        if (!text.includes("\n")) return false;
        const events = partial.split(/\r?\n\r?\n/);
        partial = events.pop() ?? "";
        const { joined, endsInText } = joinDeltas(events);
        if (joined) controller.enqueue(Buffer.from(joined));
        return endsInText;
      };
      // After the event loop's reads, so that the batch holds all that has arrived.
      const endBatch = () => {
        due = undefined;
        const full = size >= MAX_BATCH_BYTES;
        const now = performance.now();
        textSince = send() && !full ? (textSince ?? now) : undefined;
        const rest = Math.min(LONGEST_REST_MS, Math.floor((now - (textSince ?? now)) * REST_SHARE));
        if (rest > 0) restConnection(rest);
        source.resume();
      };
      source.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        due ??= setImmediate(endBatch);
        if (size >= MAX_BATCH_BYTES) source.pause();
      });
      source.on("end", () => {
        clearImmediate(due);
        send();
        if (partial) controller.enqueue(Buffer.from(partial));
        controller.close();
      });
      source.on("error", (error) => {
        clearImmediate(due);
        send();
        // An error drops what the reader has not taken yet, which may say why the server hung up.
        setImmediate(() => controller.error(error));
      });
    },
    cancel() {
      clearImmediate(due);
      chunks = [];
      source.removeAllListeners("data").removeAllListeners("end").destroy();
    },
  });
}
