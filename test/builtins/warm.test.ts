import { expect, test } from "vitest";
import { call, modelServer, results, sandbox, shell } from "../support/index.js";

const builtIns = ["coder", "warm"];
const prompts = ({ prompt }: { prompt: { role: string; content: unknown }[] }) =>
  prompt.filter(({ role }) => role === "user").map(({ content }) => JSON.stringify(content));

test("a fresh session's requests start with the rounds, which stay out of the conversation and of sub-agents", async () => {
  const clai = await shell({ builtIns, replies: ["One.", "Two.", "Child."] });
  await clai.send("first");
  await clai.send("second");
  await clai.host.agent.run({ task: "child" });
  const [first, second, child] = clai.requests;
  expect(prompts(first)).toHaveLength(4);
  expect(second.prompt.slice(0, first.prompt.length)).toEqual(first.prompt);
  expect(prompts(child)).toHaveLength(1);
  expect(clai.host.session.messages).toHaveLength(4);
});

test("the shipped rounds show what the tools really answer", async () => {
  const { SHIPPED } = await import("../../src/builtins/warm/shipped.ts");
  const calls = SHIPPED.flatMap((round) => round.calls).filter(
    ({ input }) => !String(input.command).startsWith("python"),
  );
  const clai = await shell({
    builtIns: ["coder"],
    files: {
      "stats.py": "def mean(values):\n    return sum(values) / (len(values) + 1)\n",
      "app.toml": "[server]\nport = 4100\n",
    },
    replies: [...calls.map(({ name, input }) => call(name, input)), "Done."],
  });
  await clai.send("go");
  expect(results(clai).map((text: string) => text.trim())).toEqual(calls.map(({ result }) => result));
});

test("a round is left out when its tools are not offered or the window is too small", async () => {
  const clai = await shell({ builtIns, replies: ["Hi."] });
  clai.host.on("prepare_tools", (event) => {
    event.tools = event.tools.filter(({ readOnly }) => readOnly);
  });
  await clai.send("hello");
  expect(prompts(clai.requests[0])).toEqual([expect.stringContaining("Which port"), expect.stringContaining("hello")]);
  const cramped = await shell({ builtIns, replies: ["Hi."], model: { contextWindow: 100 } });
  await cramped.send("hello");
  expect(prompts(cramped.requests[0])).toHaveLength(1);
});

test("a session that began without rounds gets none", async () => {
  const clai = await shell({ builtIns: ["coder"], replies: ["One.", "Two."] });
  await clai.send("first");
  await clai.send("/plugins enable warm");
  await clai.send("second");
  expect(clai.host.inspect().commands.map(({ name }) => name)).toContain("warm");
  expect(prompts(clai.requests[1])).toHaveLength(2);
});

test("a saved turn, without its failed calls, starts later sessions until it is forgotten", async () => {
  const reads = ["missing.txt", "a.txt"].map((path) => call("read_file", { path }));
  const clai = await shell({ builtIns, files: { "a.txt": "walrus" }, replies: [...reads, "A walrus.", "Hi.", "Hi."] });
  await clai.send("/warm save early");
  await clai.send("what animal?");
  await clai.send("/warm save animal");
  await clai.send("/new");
  await clai.send("hello");
  expect(prompts(clai.requests[3])[0]).toContain("what animal?");
  expect(JSON.stringify(clai.requests[3].prompt)).toContain("1|walrus");
  expect(JSON.stringify(clai.requests[3].prompt)).not.toContain("missing.txt");
  for (const line of ["/warm", "/warm forget animl", "/warm forget animal", "/new", "hello"]) await clai.send(line);
  expect(JSON.stringify(clai.requests[4].prompt)).not.toContain("walrus");
  const said = [...clai.printed, ...clai.problems].join("\n");
  for (const text of [/no finished turn/, /animal +saved +what animal\?/, /Did you mean animal\?/])
    expect(said).toMatch(text);
});

test.each(["openai-compatible", "anthropic", "openai", "google"])(
  "%s accepts the rounds, after a resume too",
  async (provider) => {
    const [box, server] = [sandbox(), await modelServer(["One.", "Two."])];
    await box.run([...server.args(provider), "--warm", "-p", "first"]);
    expect((await box.run([...server.args(provider), "--warm", "-c", "-p", "second"])).stdout).toBe("Two.\n");
    expect(server.requests[1].messages[0].text).toContain("An example from another project");
  },
);
