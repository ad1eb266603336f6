import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { batchedEvents } from "../../src/app/models/batched-events.ts";
import { random } from "../support/index.js";

async function through(events, cut = (bytes) => [bytes], end = "\n\n") {
  const bytes = Buffer.from(events.map((event) => `data: ${JSON.stringify(event)}${end}`).join(""));
  const text = await new Response(batchedEvents(Readable.from(cut(bytes), { objectMode: false }))).text();
  return text.split("\n\n").flatMap((event) => (event ? [JSON.parse(event.slice(6))] : []));
}

test("deltas that differ only in their text are joined, and nothing else is", async () => {
  const text = (content, more) => ({ delta: { content, ...more } });
  const [thought, both, called] = [
    text("", { reasoning: "the" }),
    text("a", { reasoning: "b" }),
    text("a", { tool_calls: [{}] }),
  ];
  const counted = (delta, sequence_number) => ({ type: "output_text.delta", delta, sequence_number });
  expect(
    await through([
      text("a"),
      text('"b"'),
      thought,
      thought,
      both,
      both,
      called,
      called,
      counted("x", 1),
      counted("y", 2),
      { done: 1 },
    ]),
  ).toEqual([
    text('a"b"'),
    text("", { reasoning: "thethe" }),
    ...[both, both, called, called],
    counted("xy", 1),
    { done: 1 },
  ]);
});

test("any text, in any chunking of the bytes, comes out whole and in order", async () => {
  const rng = random(9);
  for (let round = 0; round < 100; round++) {
    const piece = () =>
      rng.many(3, () => rng.pick(["a", "\\", '"', "\n\n", "😀", "\ud83d", '"text":"x"', '"obfuscation":"'])).join("");
    const events = rng.many(30, () => ({ index: rng.int(2), delta: { [rng.pick(["content", "thinking"])]: piece() } }));
    const cut = function* (bytes) {
      for (let at = 0, size = 1; at < bytes.length; at += size) {
        size = 1 + rng.int(200);
        yield bytes.subarray(at, at + size);
      }
    };
    const units = (all) =>
      all.flatMap(({ index, delta }) =>
        Object.entries(delta).flatMap(([key, value]) => value.split("").map((unit) => index + key + unit)),
      );
    expect(units(await through(events, cut, rng.pick(["\n\n", "\r\n\r\n"])))).toEqual(units(events));
  }
});
