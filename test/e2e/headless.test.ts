import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { call, deferred, modelServer, sandbox } from "../support/index.js";

test("--json gives one object, on failure too, and --json-stream one event a line", async () => {
  const [box, server] = [
    sandbox(),
    await modelServer([
      call("write_file", { path: "a.txt", content: "x\n" }),
      "wrote it",
      { status: 400 },
      call("list_files"),
      "listed",
    ]),
  ];
  const done = JSON.parse((await box.run([...server.args(), "--approve", "edits", "--json", "-p", "go"])).stdout);
  expect(done).toMatchObject({
    reply: "wrote it",
    problems: [],
    changed_files: ["a.txt"],
    activity: [{ tool: "write_file", status: "done" }],
    session_id: expect.any(String),
  });
  expect(done.usage.input_tokens).toBe(server.requests[0].tokens + server.requests[1].tokens);
  const failed = await box.run([...server.args(), "--json", "-p", "go"]);
  expect([failed.code, JSON.parse(failed.stdout).problems]).toEqual([1, ["HTTP 400: Scripted failure."]]);
  const misused = await box.run(["--json", "--bogus"]);
  expect([misused.code, JSON.parse(misused.stdout).problems[0]]).toEqual([2, expect.stringContaining("--bogus")]);
  const events = (await box.run([...server.args(), "--json-stream", "-p", "go"])).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).type);
  expect(events).toEqual(["usage", "tool_call", "tool_result", "text", "usage", "result"]);
});

test("a call that fails has its cause on stderr", async () => {
  const server = await modelServer([call("read_file", { path: "gone.txt" }), "could not"]);
  const { stderr } = await sandbox().run([...server.args(), "-p", "go"]);
  expect(stderr).toMatch(/^✗ read_file gone.txt\n {2}.*gone.txt.*\n/m);
});

test("an approval with no one to answer exits 3 and names the flag", async () => {
  const [box, server] = [sandbox(), await modelServer([call("write_file", { path: "a", content: "x" }), "could not"])];
  expect(await box.run([...server.args(), "-p", "go"])).toMatchObject({
    code: 3,
    stdout: "could not\n",
    stderr: expect.stringContaining("--approve edits"),
  });
  expect(box.exists("a")).toBe(false);
});

test.each([
  [["plugns", "list"], "Did you mean plugins?"],
  [["--approve", "sometimes", "-p", "hi"], "--approve cannot be"],
  [["--set", "max_step=3", "-p", "hi"], "Did you mean max_steps?"],
  [["--max-steps", "many", "-p", "hi"], "--max-steps cannot be"],
  [["--approve", "auto", "--no-plugin", "approvals", "-p", "hi"], "both on and off"],
  [["--plugin", "codr", "-p", "hi"], "Did you mean coder?"],
  [["--resume", "nothing", "-p", "hi"], "No session"],
  [["--root", "missing", "-p", "hi"], "missing is not a folder"],
  [["-p", " "], "The prompt is empty"],
])("wrong usage exits 2: %j", async (args, said) => {
  const server = await modelServer();
  expect(await sandbox().run([...server.args(), ...args])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(said),
  });
  expect(server.requests).toEqual([]);
});

test("Start-up blocks on MCP or stdin: a silent pipe never hangs a run, and piped data arrives", async () => {
  const [box, server] = [sandbox({ "rules.md": "\ufeffSpeak French.\r\n" }), await modelServer(() => "ok")];
  expect((await box.run([...server.args(), "--set", "stdin_wait_s=0.1", "-p", "one"], { stdin: "open" })).code).toBe(0);
  await box.run([...server.args(), "two"], { stdin: "the data\n" });
  await box.run([...server.args(), "--instructions", "@rules.md", "-p", "-"], { stdin: "three\n" });
  await box.run(server.args(), { stdin: "four" });
  expect(server.requests.map(({ messages }) => messages[0].text)).toEqual([
    "one",
    "two\n\n<stdin>\nthe data\n</stdin>",
    "three",
    "four",
  ]);
  expect(server.requests[2].system).toMatch(/\n\nSpeak French\.(\n\n|$)/);
});

test("limits stop a run and say which, and so does one failing call repeated", async () => {
  const cases = [
    [["--max-steps", "2"], () => call("list_files"), 2, "--max-steps"],
    [["--max-tool-calls", "3"], () => call("list_files"), 4, "--max-tool-calls"],
    [[], () => call("read_file", { path: "missing" }), 4, "repeated one failing read_file call"],
  ];
  for (const [flags, reply, requests, said] of cases) {
    const server = await modelServer(reply);
    expect(await sandbox().run([...server.args(), ...flags, "-p", "go"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(said),
    });
    expect(server.requests).toHaveLength(requests);
  }
  const endless = await modelServer([{ text: "so far", hold: deferred().promise }]);
  expect(await sandbox().run([...endless.args(), "--timeout", "1", "-p", "go"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--timeout"),
  });
});

test("SIGINT exits 130 with the partial answer", async () => {
  const server = await modelServer([{ text: "so far", hold: deferred().promise }]);
  const run = sandbox().start([...server.args(), "--json-stream", "-p", "go"]);
  await expect.poll(() => run.output.stdout).toContain("so far");
  run.child.kill("SIGINT");
  const { code, stdout } = await run.done;
  expect([code, JSON.parse(stdout.trim().split("\n").at(-1))]).toMatchObject([
    130,
    { reply: "so far", outcome: "cancelled" },
  ]);
});

test("with every plugin off clai is a plain chat, and --no-session stores nothing", async () => {
  const [box, server] = [sandbox(), await modelServer(["hello"])];
  const off = JSON.parse((await box.run(["plugins", "list", "--json"])).stdout).flatMap(({ id }) => [
    "--no-plugin",
    id,
  ]);
  expect(await box.run([...server.args(), ...off, "--no-session", "-p", "hi"])).toMatchObject({
    code: 0,
    stdout: "hello\n",
    stderr: "",
  });
  expect(server.requests[0].tools).toEqual([]);
  expect(box.exists(`${box.data}/sessions.db`)).toBe(false);
});

test("--debug logs hook timings and wire requests, with keys masked", async () => {
  const [box, server] = [sandbox(), await modelServer([call("list_files"), "ok"])];
  await box.run([...server.args(), "--debug", "-p", "hi"], { env: { OPENAI_API_KEY: "very-secret" } });
  const log = box.read(`~/.local/state/clai/logs/${readdirSync(box.path("~/.local/state/clai/logs"))[0]}`);
  expect(log).toMatch(/authorization: \*\*\*[\s\S]*approvals: before_tool_execute took/);
  expect(log).not.toContain("very-secret");
});

test("clai set lists, reads, stores, refuses, exports and imports", async () => {
  const [box, other] = [sandbox(), sandbox()];
  const set = (...args) => box.run(["set", ...args]);
  await box.run(["plugins", "disable", "coder"]);
  await set("coder.timeout_s", "30");
  await set("providers.work", '{"base_url":"http://127.0.0.1:1/v1","headers":{"x-api-key":"hidden"}}');
  expect(await set("coder.timeout_s", "soon")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("expected number"),
  });
  expect((await set("coder.timeout_s")).stdout).toBe("30\n");
  expect((await set("approvals.mod", "auto")).stderr).toContain("Did you mean approvals.mode?");
  expect((await set()).stdout).toMatch(/^theme +auto$/m);
  const exported = (await set("--export")).stdout;
  expect(exported).not.toContain("hidden");
  await other.run(["set", "--import", "-"], { stdin: exported });
  expect((await other.run(["set", "coder.timeout_s"])).stdout).toBe("30\n");
});

test("a question that nobody can answer gives its reason to the user and the model", async () => {
  const server = await modelServer([call("shell", { command: "grep -r TODO ." }), "ok"]);
  const { stderr } = await sandbox({ ".env": "TODO" }).run([...server.args(), "-p", "go"]);
  expect(stderr).toMatch(/needs approval.*\.env/);
  expect(server.requests[1].messages.at(-1).text).toContain(".env");
});

test("a subcommand's stdout holds nothing that a plugin named by --set prints as it loads", async () => {
  const box = sandbox({
    "~/.config/clai/plugins/noisy.js": `import { z } from "clai";
      console.log("imported");
      export const activate = (host) => void host.settings(z.object({ x: z.number().default(0) }));`,
  });
  const { stdout, stderr } = await box.run(["acp", ...(await modelServer([])).args(), "--set", "noisy.x=1"], {
    input: "",
  });
  expect([stdout, stderr]).toEqual(["", "imported\n"]);
});
