import { createServer } from "node:http";
import { PassThrough } from "node:stream";
import { setImmediate as turn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { modelFetch } from "../../src/app/models/model-fetch.ts";
import { replyBody } from "../../src/app/models/reply-body.ts";
import { listen, random, sandbox } from "../support/index.js";

const send = modelFetch({}, { debug() {} }, {});
const serve = async (handler) => `http://${await listen(createServer({ noDelay: true }, handler))}/`;
const echo = () =>
  serve(async (request, response) => {
    const { method, headers } = request;
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ method, headers, body: (await request.toArray()).join("") }));
  });

const post = { method: "POST", headers: { "x-a": "1" } };
test.each([
  ["a string", (url) => send(url, { ...post, body: "a=1" })],
  ["a header to tidy", (url) => send(url, { ...post, headers: { "X-A": " 1\n" }, body: "a=1" })],
  ["a URL and Headers", (url) => send(new URL(url), { ...post, headers: new Headers(post.headers), body: "a=1" })],
  ["bytes", (url) => send(url, { ...post, body: Buffer.from("a=1") })],
  ["a form", (url) => send(url, { ...post, body: new URLSearchParams({ a: "1" }) })],
  ["a Request", (url) => send(new Request(url, { ...post, body: "a=1" }))],
])("a provider may call fetch with %s, and gets a real Response", async (_name, ask) => {
  const url = await echo();
  const response = await ask(url);
  expect(response).toBeInstanceOf(Response);
  expect(response.url).toBe(url);
  expect(await response.clone().json()).toMatchObject({ ...post, body: "a=1" });
});

test.each([
  ["openai-compatible:m", "v1?tenant=a/b&v=2", "/v1/chat/completions?tenant=a/b&v=2"],
  ["openai-compatible", "v1/?v=2", "/v1/models?v=2"],
  ["openai-compatible:m", "whole/path?v=2#", "/whole/path?v=2"],
  ["openai-compatible:m", "v1?team=é x&in=a/", "/v1/chat/completions?team=%C3%A9%20x&in=a/"],
  ["ollama:m", "gate/v1?v=2", "/gate/api/ps?v=2"],
  ["anthropic:m", "?v=2", "/v1/messages?v=2"],
  ["google:m", "v1beta?v=2", "/v1beta/models/m:streamGenerateContent?alt=sse&v=2"],
])("%s with an address that ends in %s asks for %s", async (model, ending, wanted) => {
  const asked = [];
  const url = await serve((request, response) => {
    asked.push(request.url);
    response.writeHead(400).end("{}");
  });
  await sandbox().run(["--model", model, "--base-url", url + ending, "-p", "hi"]);
  expect(asked).toContain(wanted);
});

test("a password in the address is sent, and an empty key is not", async () => {
  const url = (await echo()).replace("//", "//me:word@");
  const { headers } = await (await send(url, { headers: { authorization: "Bearer ", "x-api-key": "" } })).json();
  expect(headers.authorization).toBe(`Basic ${btoa("me:word")}`);
  expect(headers).not.toHaveProperty("x-api-key");
});

test.each(["text/event-stream", "application/vnd.amazon.eventstream"])(
  "any bytes of %s pass untouched",
  async (type) => {
    const rng = random(9);
    const pieces = Array.from({ length: 200 }, () =>
      Buffer.from(rng.many(2000, () => rng.pick([0, 10, 13, 200, 255]))),
    );
    const url = await serve(async (_request, response) => {
      response.setHeader("content-type", type);
      for (const piece of pieces) {
        response.write(piece);
        if (rng.chance(0.3)) await turn();
      }
      response.end();
    });
    expect(Buffer.from(await (await send(url)).arrayBuffer()).equals(Buffer.concat(pieces))).toBe(true);
  },
);

test("a binary stream has no events to bound, and is bounded as a whole", async () => {
  const block = Buffer.alloc(1 << 20);
  const url = await serve((_request, response) => {
    response.setHeader("content-type", "application/vnd.amazon.eventstream");
    response.on("drain", () => response.write(block)).write(block);
  });
  await expect((await send(url)).body.pipeTo(new WritableStream())).rejects.toThrow("reply is over 128 MB");
});

test("however long a reply has trickled, a delta is passed on with no wait", async () => {
  vi.useFakeTimers({ toFake: ["performance", "setTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const source = new PassThrough();
  const reader = replyBody(source, { binary: false }).getReader();
  for (const text of ["data: 1\n\n", "data: 2\n\n", "data: 3\n\n"]) {
    vi.advanceTimersByTime(5000);
    source.write(text);
    expect(Buffer.from((await reader.read()).value).toString()).toBe(text);
    expect(vi.getTimerCount()).toBe(0);
  }
});

test.each(["flowing", "paused"])("what came just before a %s connection broke is read first", async (state) => {
  const source = new PassThrough();
  const reader = replyBody(source, { binary: false }).getReader();
  await turn();
  if (state === "paused") source.pause();
  source.write('data: {"error":"overloaded"}\n\n');
  source.destroy(new Error("reset"));
  expect(Buffer.from((await reader.read()).value).toString()).toContain("overloaded");
  await expect(reader.read()).rejects.toThrow("reset");
});
