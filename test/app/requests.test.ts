// Each service's own rules, played by the strict server against the real loop and the real SDK packages.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { ModelError, topics, z } from "clai";
import { describe, expect, test } from "vitest";
import { call, deferred, listen, modelServer, results, shell, takeRefusals } from "../support/index.js";

const CHAT = "openai-compatible";
const refuse = (message, status = 400) => ({ status, body: { error: { message } } });
const picture = (megabytes) => ({ type: "file", mediaType: "image/png", data: "A".repeat(megabytes * 2 ** 20) });

/** A session with one tool, `look`, on a model of this protocol. */
async function on(protocol, name, script, { settings, provider, activate, tool, ...serverOptions } = {}) {
  const server = await modelServer(script, serverOptions);
  const plugin = {
    activate(host) {
      const models = { [name]: { contextWindow: 1_000_000 } };
      const look = { name: "look", description: "Looks.", input: z.looseObject({}), readOnly: true };
      host.add({
        providers: [{ name: "p", protocol, baseUrl: server.url, keyOptional: true, models, ...provider }],
        tools: [{ ...look, execute: () => "seen", ...tool }],
      });
      activate?.(host);
    },
  };
  const clai = await shell({ plugins: { plugin }, settings: { retry_delay_ms: 1, ...settings } });
  await clai.send(`/model p:${name}`);
  const [retries, deltas] = [[], []];
  clai.host.on(topics.retries, (retry) => void retries.push(retry));
  clai.host.on(topics.textDeltas, (delta) => void deltas.push(delta));
  const bodies = () => server.requests.map(({ body }) => body);
  const streamed = (wanted) => deltas.flatMap(({ kind, text }) => (kind === wanted ? text : [])).join("");
  return { clai, server, bodies, retries, deltas, streamed };
}

describe("options", () => {
  const summarized = { type: "adaptive", display: "summarized" };
  const bound = { ...summarized, block_binding: { prefix_mismatch_behavior: "drop_block" } };
  const thinkingConfig = (config) => ({ generationConfig: { thinkingConfig: config } });
  test.each([
    ["anthropic", "claude-sonnet-5-5", undefined, { thinking: bound, max_tokens: 128_000 }],
    ["anthropic", "claude-fable-5-1", "max", { thinking: bound, output_config: { effort: "max" } }],
    ["anthropic", "claude-opus-5", undefined, { thinking: summarized }],
    ["anthropic", "claude-haiku-4-5-20251001", "low", { thinking: { budget_tokens: 2048 }, max_tokens: 64_000 }],
    ["anthropic", "us.anthropic.claude-opus-4-20250514-v1:0", "low", { thinking: { type: "enabled" } }],
    ["openai", "gpt-5.5", undefined, { reasoning: { summary: "auto" }, prompt_cache_key: expect.any(String) }],
    ["openai", "gpt-5", "max", { reasoning: { effort: "high" } }],
    ["openai", "gpt-5-pro", "low", { reasoning: { effort: "high" } }],
    ["openai", "gpt-5.1-codex-max", "max", { reasoning: { effort: "xhigh" } }],
    ["openai", "gpt-5.5", "max", { reasoning: { effort: "xhigh" } }],
    ["openai", "gpt-6-astra", "max", { reasoning: { effort: "max" } }],
    ["openai", "my-deployment", "high", { reasoning: { effort: "high" }, include: ["reasoning.encrypted_content"] }],
    ["google", "gemini-3.8-flash", undefined, thinkingConfig({ includeThoughts: true })],
    ["google", "gemini-3-pro-preview", "medium", thinkingConfig({ thinkingLevel: "high" })],
    ["google", "gemini-4-neon", "max", thinkingConfig({ thinkingLevel: "xhigh" })],
    [CHAT, "qwen", "max", { reasoning_effort: "high" }],
  ])("%s %s at the effort %s is asked in its own words", async (protocol, name, effort, expected) => {
    const { clai, bodies } = await on(protocol, name, ["ok"], { settings: effort && { effort } });
    await clai.send("hi");
    expect(bodies()[0]).toMatchObject(expected);
  });

  test.each([
    ["anthropic", "claude-opus-4-8"],
    ["openai", "gpt-4o"],
    ["google", "gemini-2.0-flash"],
  ])("%s %s, which does not think unasked, is not made to", async (protocol, name) => {
    const { clai, bodies } = await on(protocol, name, ["ok"]);
    await clai.send("hi");
    expect(JSON.stringify(bodies()[0])).not.toMatch(/"(thinking|reasoning|thinkingConfig)"/);
  });

  test.each([
    ["openai", "gpt-5.5", "summaries", { service: "unverified" }],
    ["openai", "gpt-5.5", "prompt_cache_key", { service: "old-gateway" }],
    ["openai", "mine", "xhigh", { serves: "gpt-5" }],
    ["anthropic", "claude-opus-5-5", "block_binding", { service: "old-gateway" }],
    ["anthropic", "global.anthropic.claude-sonnet-5-5", "beta flag", { service: "bedrock" }],
    [CHAT, "o3", "max_tokens", {}],
    [CHAT, "qwen/qwen3-32b", "reasoning_effort", { service: "groq" }],
  ])("%s %s has to refuse %s only once", async (protocol, name, option, serverOptions) => {
    const provider = { models: { [name]: { contextWindow: 100_000, maxOutputTokens: 500 } } };
    const options = { settings: { effort: "max" }, provider, ...serverOptions };
    const { clai, server, bodies } = await on(protocol, name, () => "ok", options);
    expect(await clai.send("one")).toMatchObject({ reply: "ok" });
    await clai.send("two");
    expect(takeRefusals(server)).toEqual([expect.stringContaining(option)]);
    expect(JSON.stringify(bodies()[1])).toMatch(/_tokens":500/);
  });

  test("a refusal of tools with an effort costs the effort, not the tools, and names the way to have both", async () => {
    const { clai, server, bodies } = await on(CHAT, "gpt-5.6-luna", ["ok"], { settings: { effort: "high" } });
    expect(await clai.send("hi")).toMatchObject({ reply: "ok" });
    expect(bodies()).toMatchObject([{ reasoning_effort: "none", tools: [{}] }]);
    expect(takeRefusals(server)).toHaveLength(2);
    expect(clai.problems[0]).toContain("openai protocol");
  });

  test("a model that cannot stop reasoning, and so takes no tools, fails the turn", async () => {
    const { clai, server } = await on(CHAT, "gpt-6-astra", ["ok"]);
    expect(await clai.send("hi")).toMatchObject({ outcome: "failed" });
    expect(takeRefusals(server)).toHaveLength(2);
    expect(clai.problems[0]).toContain("openai protocol");
  });
});

describe("silence", () => {
  const settings = { idle_timeout_s: 0.05, retries: 0 };
  const pausing = (reply) => [() => ({ ...reply, hold: sleep(400) })];

  test("an open reasoning block may be silent for as long as the first token may", async () => {
    const start = { type: "message_start", message: { id: "m", model: "m", usage: { input_tokens: 1 } } };
    const thinking = { type: "content_block_start", index: 0, content_block: { type: "thinking", thinking: "" } };
    const script = () => ({ events: [start, thinking, "end"], hold: deferred().promise });
    const { clai } = await on("anthropic", "m", script, { settings: { ...settings, first_token_timeout_s: 0.5 } });
    expect((await clai.send("hi")).reason).toContain("first_token_timeout_s");
  });

  test("a local server may hold a call back, while another's silence is a stall", async () => {
    const local = await on(CHAT, "m", pausing({ text: "Next:" }), { settings, provider: { local: true } });
    expect(await local.clai.send("hi")).toMatchObject({ outcome: "completed" });
    const hosted = await on(CHAT, "m", [{ reasoning: "Hm.", text: "Next:", hold: deferred().promise }], { settings });
    expect((await hosted.clai.send("hi")).reason).toContain("idle_timeout_s");
  });
});

describe("endings", () => {
  test.each([
    ["google", "OTHER"],
    ["google", "UNEXPECTED_TOOL_CALL"],
    ["google", "MALFORMED_RESPONSE"],
    ["google", "TOO_MANY_TOOL_CALLS"],
    [CHAT, "insufficient_system_resource"],
  ])("%s's %s is tried again, and its call does not run", async (protocol, finish) => {
    const { clai } = await on(protocol, "m", [{ text: "half", ...call("look"), finish }, "whole"]);
    expect(await clai.send("hi")).toMatchObject({ reply: "whole" });
    expect(results(clai)).toEqual([]);
  });

  test("an unknown finish reason is named once", async () => {
    const { clai } = await on(CHAT, "m", () => ({ text: "all", finish: "tired" }));
    expect(await clai.send("one")).toMatchObject({ outcome: "completed", reply: "all" });
    await clai.send("two");
    expect(clai.problems).toEqual([expect.stringContaining('"tired"')]);
  });

  test("a refused reply is discarded, its cause is shown, and its prompt is not sent to that model again", async () => {
    const stopDetails = { type: "refusal", category: "cyber", explanation: "It could do harm." };
    const refusal = { text: "Well", ...call("look"), finish: "refusal", stopDetails };
    const script = ({ body }) => (JSON.stringify(body).includes("forbidden") && body.model === "m" ? refusal : "ok");
    const { clai, bodies } = await on("anthropic", "m", script);
    await clai.send("harmless");
    const { outcome, reason } = await clai.send("forbidden");
    expect(outcome).toBe("failed");
    expect(reason).toMatch(/cyber.*It could do harm/);
    expect(results(clai)).toEqual([]);
    expect(await clai.send("next")).toMatchObject({ reply: "ok" });
    expect(JSON.stringify(bodies()[2].messages)).toContain("harmless");
    expect(JSON.stringify(bodies()[2].messages)).not.toContain("Well");
    await clai.send("/model p:other");
    await clai.send("you try");
    expect(JSON.stringify(bodies()[3])).toContain("forbidden");
  });

  test("a call in a filtered reply does not run", async () => {
    const { clai } = await on(CHAT, "m", [{ text: "Well", ...call("look"), finish: "content_filter" }]);
    expect((await clai.send("hi")).reason).toContain("content filter");
    expect(results(clai)).toEqual([]);
  });
});

describe("reasoning and signatures", () => {
  test.each(["reasoning", "reasoning_content"])("what came as %s goes back so", async (reasoningField) => {
    const { clai, bodies } = await on(CHAT, "m", [{ reasoning: "Hm.", reasoningField, ...call("look") }, "ok"]);
    await clai.send("hi");
    const { role, content, tool_calls, ...rest } = bodies()[1].messages.at(-2);
    expect(rest).toEqual({ [reasoningField]: "Hm." });
  });

  test("a server that takes no reasoning back says so only once", async () => {
    const { clai, server } = await on(CHAT, "m", () => ({ reasoning: "Hm.", text: "ok" }), { service: "cerebras" });
    for (const prompt of ["one", "two", "three"]) expect(await clai.send(prompt)).toMatchObject({ reply: "ok" });
    expect(takeRefusals(server)).toHaveLength(1);
  });

  test.each(["google", CHAT])("Gemini gets its signature back over %s", async (protocol) => {
    const { clai, server } = await on(protocol, "gemini-3.8-flash", [call("look"), "ok"]);
    expect(await clai.send("hi")).toMatchObject({ reply: "ok" });
    expect(server.requests[1].messages[1].calls[0].signature).not.toContain("skip");
  });

  test("a bad signature on a call is taken off, though the history holds no reasoning", async () => {
    const fromAnotherRoute = { calls: [{ name: "look", signature: "b3RoZXI=" }] };
    const { clai, server } = await on("google", "gemini-3.8-flash", [fromAnotherRoute, "ok"]);
    expect(await clai.send("hi")).toMatchObject({ reply: "ok" });
    expect(takeRefusals(server)).toEqual(["Corrupted thought signature."]);
  });

  async function addingAToolAfterAThought(serverOptions) {
    const script = [{ reasoning: "Hm.", text: "ok" }, "ok"];
    const { clai, server } = await on("anthropic", "claude-sonnet-5-5", script, serverOptions);
    await clai.send("one");
    clai.host.add({ tools: [{ name: "late", description: "Late.", input: z.object({}), execute: () => "" }] });
    expect(await clai.send("two")).toMatchObject({ reply: "ok" });
    return server;
  }

  test("a new tool after Claude has thought costs no refusal", async () => {
    const server = await addingAToolAfterAThought();
    expect(server.requests[1].messages[1].reasoning).toBe("Hm.");
  });

  test("where the server cannot be asked to drop stale thinking, clai drops it", async () => {
    const server = await addingAToolAfterAThought({ service: "old-gateway" });
    expect(takeRefusals(server).at(-1)).toContain("bound to a different conversation");
  });

  test.each([1, 3, 100])(
    "a leading think block in deltas of %i is reasoning, and goes back as it came",
    async (chunk) => {
      const text = "\n<think>a < b</think>\n\nUse `<think>x</think>` <";
      const { clai, bodies, streamed } = await on(CHAT, "m", [{ text, chunk }, "ok"]);
      expect(await clai.send("one")).toMatchObject({ reply: "Use `<think>x</think>` <" });
      expect(streamed("reasoning")).toBe("a < b");
      await clai.send("two");
      expect(bodies()[1].messages.at(-2)).toEqual({ role: "assistant", content: text.trimStart() });
    },
  );

  test.each(["<thin", " <thing> a", "Write <think>a</think>"])("the reply %j stays text", async (text) => {
    const { clai, streamed } = await on(CHAT, "m", [{ text, chunk: 1 }]);
    await clai.send("hi");
    expect(streamed("text")).toBe(text);
  });
});

describe("Gemini's tools", () => {
  test("two calls that differ only in an argument named delta stay two", async () => {
    const calls = ["a", "b"].map((delta) => ({ name: "look", input: { delta } }));
    const { clai } = await on("google", "m", [{ calls }, "ok"], { tool: { execute: ({ delta }) => delta } });
    await clai.send("hi");
    expect(results(clai)).toEqual(["a", "b"]);
  });

  test("any local reference and any enum reach the model", async () => {
    const properties = {
      from: { type: "string", description: "A place." },
      to: { $ref: "#/properties/from" },
      size: { enum: [1, "auto"] },
      mode: { type: "string", enum: ["a", null] },
      enum: { type: "array", items: { const: { a: 1 } } },
      level: { enum: ["low", "high"] },
    };
    const { clai, server } = await on("google", "m", ["ok"], { tool: { input: { type: "object", properties } } });
    expect(await clai.send("hi")).toMatchObject({ reply: "ok" });
    expect(server.requests[0].tools[0].schema.properties).toMatchObject({
      to: properties.from,
      size: { description: 'One of: 1, "auto".' },
      level: properties.level,
    });
  });

  test("a schema that holds itself is sent whole", async () => {
    const input = { type: "object", properties: { child: { $ref: "#" } } };
    const { clai, server } = await on("google", "m", ["ok"], { tool: { input } });
    await clai.send("hi");
    expect(server.requests[0].tools[0].schema.$defs.def1.properties.child).toEqual({ $ref: "#/$defs/def1" });
  });

  test("a schema that the package cannot convert costs that tool alone", async () => {
    const input = { type: "object", properties: { a: { enum: Array.from({ length: 20_000 }, (_, n) => `${n}`) } } };
    const activate = (host) => host.add({ tools: [{ name: "huge", description: "Huge.", input, execute: () => "" }] });
    const { clai, server } = await on("google", "m", ["ok"], { activate });
    expect(await clai.send("hi")).toMatchObject({ reply: "ok" });
    expect(server.requests[0].tools.map(({ name }) => name)).toEqual(["look"]);
    expect(clai.problems).toEqual([expect.stringContaining("huge")]);
  });
});

describe("sizes", () => {
  const attach = (count, megabytes) => (host) =>
    host.on("before_model_request", (event) => {
      const content = Array.from({ length: count }, () => picture(megabytes));
      event.messages = [...event.messages, { role: "user", kind: "note", content }];
    });
  const count = ({ messages }) => messages.flatMap(({ images = [] }) => images).length;

  test("pictures are kept within Anthropic's 32 MB", async () => {
    const { clai, server } = await on("anthropic", "m", ["ok"], { activate: attach(9, 4) });
    expect(await clai.send("hi")).toMatchObject({ reply: "ok" });
    expect(count(server.requests[0])).toBe(6);
  });

  test("a 413 costs the oldest files, and is no overflow", async () => {
    const errors = [];
    const { clai, server } = await on("anthropic", "m", ["ok"], { activate: attach(4, 1), service: "old-gateway" });
    clai.host.on("model_request_error", ({ error }) => void errors.push(error));
    expect(await clai.send("hi")).toMatchObject({ reply: "ok" });
    expect(takeRefusals(server)).toHaveLength(2);
    expect(server.requests.map(count)).toEqual([1]);
    expect(errors).toEqual([]);
  });

  test.each([
    ["xai", 5000],
    ["moonshot", 5000],
    ["qwen", 5000],
    ["copilot", 5000],
    ["lmstudio", 5000],
    ["zai", undefined],
    ["bedrock", undefined],
    ["minimax", undefined],
    ["ollama", undefined],
  ])("%s's overflow is known as one, and gives the window %s", async (service, limit) => {
    const errors = [];
    const activate = (host) => host.on("model_request_error", ({ error }) => void errors.push(error));
    const { clai } = await on(CHAT, "m", [], { activate, service, window: 5000 });
    await clai.send("word ".repeat(5000));
    expect(errors.map(({ kind }) => kind)).toEqual(["overflow"]);
    expect(errors[0].details.limit).toBe(limit);
  });

  test("no window is learnt that is smaller than a request that passed", async () => {
    const script = [{ text: "ok", usage: { input: 9000, output: 1 } }, refuse("maximum context length is 2013 tokens")];
    const { clai } = await on(CHAT, "m", script);
    await clai.send("one");
    await clai.send("two");
    expect(clai.host.session.model.contextWindow).toBe(1_000_000);
  });
});

describe("errors and plugins", () => {
  const limited = (wait) => ({ code: "rate_limit_exceeded", message: `Limit reached. Please try again in ${wait}.` });

  test.each([
    ["openai", (wait) => ({ type: "error", sequence_number: 1, error: { type: "tokens", ...limited(wait) } })],
    [CHAT, (wait) => ({ error: limited(wait) })],
  ])("a wait that %s states inside a stream is obeyed, and a long one is handed on", async (protocol, event) => {
    const errors = [];
    const activate = (host) => host.on("model_request_error", ({ error }) => void errors.push(error));
    const script = [{ events: [event("34ms")] }, { events: [event("6m10s")] }];
    const { clai, retries } = await on(protocol, "m", script, { activate });
    await clai.send("hi");
    expect(retries).toMatchObject([{ waitMs: 34 }]);
    expect(errors).toMatchObject([{ kind: "rate_limit", details: { retryAfterMs: 370_000 } }]);
  });

  const asJson = (body) => ({ status: 200, body });

  test.each([CHAT, "anthropic", "openai", "google"])(
    "an error that %s sends as JSON with a 200 is shown",
    async (protocol) => {
      const { clai, retries } = await on(protocol, "m", [asJson({ error: "No model is loaded." })]);
      expect((await clai.send("hi")).reason).toBe("No model is loaded.");
      expect(retries).toEqual([]);
    },
  );

  test.each([
    [{ error: { code: 502, message: "The maker is down." } }, "HTTP 502: The maker is down."],
    [[{ error: { code: 503, message: "Overloaded." } }], "HTTP 503: Overloaded."],
    [{ error: limited("3ms") }, limited("3ms").message],
  ])("%j with a 200 is tried again", async (body, reason) => {
    const { clai, retries } = await on(CHAT, "m", [asJson(body), "ok"]);
    expect(await clai.send("hi")).toMatchObject({ reply: "ok" });
    expect(retries).toMatchObject([{ reason }]);
  });

  test.each([
    ["application/json", '{"choices": [], "error": null}'],
    ["text/html", "<h1>Sign in to this network</h1>"],
  ])("an answer in %s, which is no stream, is named as that", async (type, body) => {
    const { clai, retries } = await on(CHAT, "m", [{ ...asJson(body), headers: { "content-type": type } }]);
    expect((await clai.send("hi")).reason).toContain(`answered with ${type}`);
    expect(retries).toEqual([]);
  });

  test("a stream that is labelled as JSON is still read", async () => {
    const event = { choices: [{ delta: { content: "ok" }, finish_reason: "stop" }] };
    const { clai } = await on(CHAT, "m", [asJson(`data: ${JSON.stringify(event)}\n\n`)]);
    expect(await clai.send("hi")).toMatchObject({ reply: "ok" });
  });

  test("a plugin's retry voids the text that had streamed, and is silent when there was none", async () => {
    const activate = (host) => host.on("model_request_error", ({ retry }) => retry());
    const script = [{ text: "half", cut: "close" }, refuse("No."), "whole"];
    const { clai, retries } = await on(CHAT, "m", script, { activate, settings: { retries: 0 } });
    expect(await clai.send("hi")).toMatchObject({ reply: "whole" });
    expect(retries).toMatchObject([{ waitMs: 0, reason: expect.stringContaining("ended early") }]);
  });

  const error = new ModelError("quota", "The context window plan is spent.", { retryAfterMs: 5 });
  const inStream =
    (transform) =>
    async ({ doStream }) => ({
      stream: (await doStream()).stream.pipeThrough(new TransformStream({ transform })),
    });
  test.each([
    ["before the stream", () => Promise.reject(error)],
    ["inside the stream", inStream(() => Promise.reject(error))],
    ["as a part", inStream((_part, controller) => controller.enqueue({ type: "error", error }))],
  ])("a ModelError that middleware gives %s arrives unchanged", async (_when, wrapStream) => {
    const errors = [];
    const activate = (host) => host.on("model_request_error", (event) => void errors.push(event.error));
    const provider = { middleware: () => [{ specificationVersion: "v3", wrapStream }] };
    const { clai } = await on(CHAT, "m", ["ok"], { activate, provider });
    await clai.send("hi");
    expect(errors[0]).toBe(error);
  });

  test("the package's warnings are logged, once each", async () => {
    const settings = { effort: "low" };
    const { clai } = await on("openai", "gpt-4o", () => "ok", { settings });
    await clai.send("one");
    await clai.send("two");
    await clai.send("/logs");
    expect(clai.printed.join("\n").match(/reasoningEffort is not supported/g)).toHaveLength(1);
  });

  test("deltas that arrive together are passed on together", async () => {
    const text = "word ".repeat(400);
    const { clai, deltas, streamed } = await on(CHAT, "m", [{ reasoning: "Hm.", text, chunk: 5 }]);
    await clai.send("hi");
    expect(streamed("text")).toBe(text);
    expect(deltas.length).toBeLessThan(40);
  });

  test("a key that no header can hold is named, and not quoted", async () => {
    const clai = await shell({
      settings: { "providers.p": { base_url: (await modelServer()).url, key_variable: "KEY" } },
      env: { KEY: "first\nsecond" },
    });
    await clai.send("/model p:m");
    expect((await clai.send("hi")).reason).toBe("The key for p holds a line break or an odd character. Set it again.");
  });

  test("a SOCKS proxy leaves loopback alone", async () => {
    const server = await modelServer(["ok"]);
    const settings = { "providers.p": { base_url: server.url } };
    const clai = await shell({ settings, env: { ALL_PROXY: `socks5://${new URL(server.url).host}` } });
    await clai.send("/model p:m");
    expect(await clai.send("hi")).toMatchObject({ reply: "ok" });
  });
});

describe("a wrong address", () => {
  const reasonAt = async (path, answer) => {
    const origin = `http://${await listen(createServer((_request, response) => answer(response)))}`;
    const { clai } = await on(CHAT, "m", [], { provider: { baseUrl: origin + path } });
    return (await clai.send("go")).reason.replace(origin, "ORIGIN");
  };
  const json = (status, body) => (response) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

  test.each([
    ["Ollama", (response) => response.writeHead(404).end("404 page not found")],
    ["vLLM", json(404, { detail: "Not Found" })],
    ["LM Studio", json(200, { error: "Unexpected endpoint or method. (POST /chat/completions)" })],
  ])("with no /v1 at %s is named, with the fix", async (_name, answer) => {
    expect(await reasonAt("", answer)).toContain(
      "Nothing is served at ORIGIN/chat/completions. Most servers want a base URL that ends in /v1.",
    );
  });

  test("is not blamed for a missing model, nor for a version that it has", async () => {
    const noModel = json(404, { error: { message: "model 'm' not found" } });
    expect(await reasonAt("/v1", noModel)).toBe("HTTP 404: model 'm' not found");
    expect(await reasonAt("/v1", json(404, { detail: "Not Found" }))).toMatch(/speaks this protocol\.$/);
  });

  test("where nothing listens says to start the server", async () => {
    const { clai, server } = await on(CHAT, "m", [], { settings: { retries: 0 } });
    server.close();
    expect((await clai.send("go")).reason).toMatch(/ECONNREFUSED.* Start the server, or check its address/);
  });
});

describe("arguments that are no JSON", () => {
  const broken = (json) => ({ calls: [{ name: "look", json }] });

  test("are answered with the parser's cause, and the text at the fault", async () => {
    const { clai } = await on(CHAT, "m", [broken(`{"a": "one\ntwo${"x".repeat(500)}"}`), broken("[1]"), "Done."]);
    await clai.send("go");
    expect(results(clai)[0]).toMatch(/not valid JSON \(Bad control character.*"a": "one\ntwo/s);
    expect(results(clai)[1]).toContain("not a JSON object");
  });

  test.each([
    ["differ", (index) => `{"a": ${index}`, "completed"],
    ["are the same", () => '{"a": 1', "stopped"],
  ])("in four calls that %s", async (_name, json, outcome) => {
    const { clai } = await on(CHAT, "m", [...[1, 2, 3, 4].map((index) => broken(json(index))), "Done."]);
    expect(await clai.send("go")).toMatchObject({ outcome });
  });
});

test("a tool whose schema Gemini's server refuses is left out alone", async () => {
  const input = { type: "object", properties: { rows: { type: "array" } } };
  const activate = (host) => host.add({ tools: [{ name: "odd", description: "Odd.", input, execute: () => "" }] });
  const { clai, server } = await on("google", "gemini-3.8-flash", ["Done."], { activate });
  expect(await clai.send("go")).toMatchObject({ reply: "Done." });
  expect(takeRefusals(server)).toHaveLength(1);
  expect(server.requests[0].tools.map(({ name }) => name)).toEqual(["look"]);
  expect(clai.problems).toEqual([expect.stringContaining("the schema of odd")]);
});
