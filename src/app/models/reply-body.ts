import type { Readable } from "node:stream";
import { formatBytes } from "../../kit/format.ts";
import { ModelError } from "../../plugins/api/models.ts";

/** More at once would keep keys waiting while it is parsed and drawn. */
const MAX_BATCH_BYTES = 16 * 1024;
/** Room for the largest picture that a model returns. */
const MAX_EVENT_BYTES = 32 * 1024 * 1024;
/** A reply of 128,000 tokens, one to an event, takes about 40 MB. */
const MAX_REPLY_BYTES = 128 * 1024 * 1024;
const EVENT_END = /\n\r?\n/;

/** A response's bytes, unchanged and without delay, in batches between which keys are read. */
export function replyBody(source: Readable, { binary }: { binary: boolean }): ReadableStream<Uint8Array> {
  const excessIn = sizeCheck(binary);
  let chunks: Buffer[] = [];
  let size = 0;
  let due: NodeJS.Immediate | undefined;
  const stop = () => {
    clearImmediate(due);
    source.removeAllListeners("data").removeAllListeners("end");
  };

  return new ReadableStream({
    start(controller) {
      const send = () => {
        const batch = Buffer.concat(chunks);
        chunks = [];
        size = 0;
        if (batch.length > 0) controller.enqueue(batch);
        return batch;
      };
      // This runs after the event loop's reads, so that the batch holds all that has arrived.
      const endBatch = () => {
        due = undefined;
        const batch = send();
        const excess = excessIn(batch);
        if (excess) {
          stop();
          return source.destroy(new ModelError("request", `${excess}. Check that the address is a model server's.`));
        }
        return source.resume();
      };
      source.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        due ??= setImmediate(endBatch);
        if (size >= MAX_BATCH_BYTES) source.pause();
      });
      source.on("end", () => {
        stop();
        // The end sets off the reply's calls, so a key that came with it is read first.
        due = setImmediate(() => {
          send();
          controller.close();
        });
      });
      source.on("error", (error) => {
        stop();
        // An error drops what the reader has not taken yet, which may say why the server hung up.
        for (let chunk = source.read(); chunk; chunk = source.read()) chunks.push(chunk);
        send();
        setImmediate(() => controller.error(error));
      });
    },
    cancel() {
      stop();
      // Destroying a response raises an error, which nobody is left to read.
      source.removeAllListeners("error").on("error", () => {});
      source.destroy();
    },
  });
}

/** Given each batch in turn, says which limit has been passed. In text, an empty line ends an event. */
function sizeCheck(binary: boolean): (batch: Buffer) => string | undefined {
  let replyBytes = 0;
  let eventBytes = 0;
  let tail = "";
  return (batch) => {
    replyBytes += batch.length;
    if (replyBytes > MAX_REPLY_BYTES) return `The server's reply is over ${formatBytes(MAX_REPLY_BYTES)}`;
    if (binary) return undefined;
    const text = tail + batch.toString("latin1");
    tail = text.slice(-2);
    eventBytes = EVENT_END.test(text) ? 0 : eventBytes + batch.length;
    if (eventBytes > MAX_EVENT_BYTES) return `One event of the server's reply is over ${formatBytes(MAX_EVENT_BYTES)}`;
    return undefined;
  };
}
