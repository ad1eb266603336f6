import { PassThrough, Readable } from "node:stream";
import { setImmediate as turn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventStream } from "../../src/app/models/event-stream.ts";
import { random } from "../support/index.js";

async function through(events, cut = (bytes) => [bytes], end = "\n\n") {
  const bytes = Buffer.from(events.map((event) => `data: ${JSON.stringify(event)}${end}`).join(""));
  const text = await new Response(eventStream(Readable.from(cut(bytes), { objectMode: false }), () => {})).text();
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
    const cut = async function* (bytes) {
      for (let at = 0, size = 1; at < bytes.length; at += size) {
        size = 1 + rng.int(200);
        yield bytes.subarray(at, at + size);
        if (rng.int(3) === 0) await turn();
      }
    };
    const units = (all) =>
      all.flatMap(({ index, delta }) =>
        Object.entries(delta).flatMap(([key, value]) => value.split("").map((unit) => index + key + unit)),
      );
    expect(units(await through(events, cut, rng.pick(["\n\n", "\r\n\r\n"])))).toEqual(units(events));
  }
});

test("an event that only starts and ends like the one before is left as it is", async () => {
  const events = [{ delta: { content: "a" } }, { delta: { content: "b", refusal: "c" } }, { delta: { content: "" } }];
  expect(await through(events)).toEqual(events);
});

test("the connection rests only after text, for a tenth of its time and at most a frame", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => vi.useRealTimers());
  const [source, rests] = [new PassThrough(), []];
  const reader = eventStream(source, (ms) => rests.push(ms)).getReader();
  const [text, call] = [{ content: "a" }, { tool_calls: [{}] }];
  const restAfter = async (waited, delta, type) => {
    vi.advanceTimersByTime(waited);
    source.write(`data: ${JSON.stringify({ type, delta })}\n\n`);
    await reader.read();
    return rests.pop() ?? 0;
  };
  expect(await restAfter(5000, text)).toBe(0);
  expect(await restAfter(5, text)).toBe(0);
  expect(await restAfter(195, text)).toBe(20);
  expect(await restAfter(5000, text)).toBe(50);
  expect(await restAfter(5, call)).toBe(0);
  expect(await restAfter(5, text)).toBe(0);
  expect(await restAfter(5000, "a", "response.output_text.delta")).toBe(50);
  expect(await restAfter(5, "{", "response.function_call_arguments.delta")).toBe(0);
});

test("what came just before a broken connection is read before the error", async () => {
  const source = new PassThrough();
  const reader = eventStream(source, () => {}).getReader();
  source.once("data", () => source.destroy(new Error("reset"))).write('data: {"error":"overloaded"}\n\n');
  expect(Buffer.from((await reader.read()).value).toString()).toContain("overloaded");
  await expect(reader.read()).rejects.toThrow("reset");
});
