import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { tool, z } from "clai";
import { createSession } from "clai/sdk";
import { describe, expect, onTestFinished, test } from "vitest";
import { call, modelServer, results, sandbox, shell } from "../../support/index.js";

/** What a tool is given for a model's call, or else what the model is told. */
async function given(name, input, { builtIns = ["coder", "plan", "web", "subagents"], tools = [], settings } = {}) {
  const used = [];
  const watch = (host) => {
    host.add({ tools });
    host.on("after_tool_validate", (event) => {
      used.push(event.tool.name, event.input);
      event.deny("Seen.");
    });
  };
  const replies = [call(name, input), "ok"];
  const clai = await shell({
    plugins: { watch: { activate: watch } },
    builtIns: ["lenient", ...builtIns],
    replies,
    // Under `auto`, a plugin that watches calls would keep `edits` from the model.
    settings: { ...(builtIns.includes("coder") && { "coder.edit_tool": "replace" }), ...settings },
  });
  await clai.send("go");
  return used.length > 0 ? used : results(clai)[0];
}
const own = (input, name = "own") => ({ tools: [tool({ name, description: "", input, execute: () => "" })] });
const object = (properties, more) => ({ type: "object", properties, ...more });

describe("other agents' names", () => {
  const options = [{ label: "A" }, { label: "B" }];
  const question = { question: "Which?", header: "Pick", multiSelect: true, options };
  test.each([
    ["AskUserQuestion", { questions: [question], metadata: { source: "plan" } }],
    ["question", { questions: [question] }],
    ["ask_user", question],
  ])(
    "a question by %s keeps its options and its choice of several, and loses its tab's header",
    async (name, input) => {
      const clai = await shell({
        builtIns: ["lenient", "ask-user"],
        replies: [call(name, input), "ok"],
        answers: ["A"],
      });
      const used = [];
      clai.host.on("after_tool_validate", ({ input }) => void used.push(input));
      await clai.send("go");
      expect(used).toEqual([{ questions: [{ question: "Which?", multiple: true, options }] }]);
    },
  );

  test("a user's own ask_user keeps the header and the id that it asks for", async () => {
    const input = { questions: [{ id: "q1", header: "Pick" }] };
    const schema = z.object({ questions: z.array(z.object({ id: z.string(), header: z.string() })) });
    expect(await given("ask_user", input, own(schema, "ask_user"))).toEqual(["ask_user", input]);
  });

  test("a workdir is where the command runs, and the question shows it", async () => {
    const files = { "build/keep": "", "web/build/old": "" };
    const replies = [call("bash", { command: "rm -r build", workdir: "web" }), "ok"];
    const clai = await shell({ builtIns: ["lenient", "coder", "approvals"], files, replies, answers: ["y"] });
    await clai.send("go");
    expect(existsSync(join(clai.cwd, "build/keep"))).toBe(true);
    expect(existsSync(join(clai.cwd, "web/build"))).toBe(false);
    expect(clai.questions).toEqual(["Allow shell?"]);
    expect(clai.printed.join("\n")).toContain(`Run in ${join(clai.cwd, "web")}`);
  });

  test.each([
    ["Bash", { command: "ls", description: "List", timeout: 120000 }, "shell", { command: "ls", timeout_s: 120 }],
    ["shell<|channel|>commentary", { cmd: "ls", timeout: 30 }, "shell", { command: "ls", timeout_s: 30 }],
    ["functions.shell:0", { command: ["bash", "-lc", "a | b"] }, "shell", { command: "a | b" }],
    ["container.exec", { cmd: ["rm", "a b", "$x"] }, "shell", { command: "rm 'a b' '$x'" }],
    ["shell", { arguments: '{"command":"ls"}' }, "shell", { command: "ls" }],
    ["Read", { file_path: "a", offset: "3", limit: null }, "read_file", { path: "a", offset: 3 }],
    ["readFile", { filePath: "a", start_line: 3, end_line: "7" }, "read_file", { path: "a", offset: 3, limit: 5 }],
    ["str_replace_editor", { command: "view", path: "a", view_range: [2, -1] }, "read_file", { path: "a", offset: 2 }],
    ["Edit", { path: "a", oldString: "x", new_str: "" }, "edit_file", { path: "a", old_text: "x", new_text: "" }],
    ["exec_command", { cmd: "ls", yield_time_ms: 1000, tty: false, env: {} }, "shell", { command: "ls" }],
    ["TaskOutput", { task_id: "1", block: true, timeout: 30000 }, "shell_output", { id: "1", wait_s: 30 }],
    [
      "repo_browser.open_file",
      { path: "a", startLine: 3, endLine: 4 },
      "read_file",
      { path: "a", offset: 3, limit: 2 },
    ],
    [
      "grep_search",
      { query: "a(", isRegexp: false, head_limit: 20 },
      "grep",
      { pattern: "a(", fixed: true, limit: 20 },
    ],
    ["list_files", { recursive: "false" }, "list_files", { depth: 1 }],
    ["list_dir", { max_depth: 2 }, "list_files", { depth: 2 }],
    ["Glob", { pattern: "*.ts" }, "list_files", { glob: "*.ts" }],
    ["LS", { path: "src" }, "list_files", { path: "src", depth: 1 }],
    ["grep", { pattern: "x", "-i": true, "-n": true }, "grep", { pattern: "x", ignore_case: true }],
    ["grep", { query: "x", "-A": 3, "-B": "1", include: "*.c" }, "grep", { pattern: "x", context: 3, glob: "*.c" }],
    ["Grep", { pattern: "x", output_mode: "files_with_matches" }, "grep", { pattern: "x", files_only: true }],
    [
      "update_plan",
      { explanation: "Why", plan: [{ step: "a", status: "completed" }, { step: "b" }] },
      "update_plan",
      { steps: [{ text: "a", status: "done" }, { text: "b" }] },
    ],
    [
      "MultiEdit",
      { file_path: "a", edits: '[{"old_string":"x","new_string":"y","replace_all":"true"}]' },
      "edit_file",
      { path: "a", edits: [{ old_text: "x", new_text: "y", replace_all: true }] },
    ],
  ])("%s %j", async (name, input, ...ours) => {
    expect(await given(name, input)).toEqual(ours);
  });

  test.each([
    ["shell", { command: "ls", env: { A: "1" } }, "There is no argument env. Those that exist are: command, cwd,"],
    ["shell", { command: "ls", cwd: "a", workdir: "b" }, "workdir is another name for cwd, which has another value"],
    ["shell", { command: "ls", timeout: 3600 }, "There is no argument timeout."],
    ["shell", { command: ["npm ci", "npm test"] }, "expected string, received array"],
    ["shell", { command: ["rm", "a", "&&", "cp", "b", "a"] }, "expected string, received array"],
    ["shell", { command: "ls", tty: true }, "There is no argument tty."],
    ["shell", { command: "ls", constructor: 1 }, "There is no argument constructor."],
    ["grep", { pattern: "x", output_mode: "count" }, "There is no argument output_mode."],
    ["write_file", { path: "a", content: "x", append: true }, "There is no argument append."],
    ["write_file", { path: "a", content: null }, "expected string, received null"],
    ["write_file", { path: "a.txt", content: ["one", "two"] }, "expected string, received array"],
    ["write_file", { path: "a.json", content: { id: 2 ** 60 } }, "expected string, received object"],
    ["edit_file", { path: "a", old_text: "1.2", new_text: 1.1 }, "expected string, received number"],
    ["edit_file", { path: "a", edits: [{ old_text: "x", new_text: "y", line: 3 }] }, "no argument edits.line."],
    ["teleport", {}, "There is no tool named teleport. The tools are: edit_file, grep,"],
  ])("%s %j is refused", async (name, input, why) => {
    expect(await given(name, input)).toContain(why);
  });

  const adding = (path) => `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch\n`;
  const patching = { settings: { "coder.edit_tool": "patch" } };

  test.each([
    [{ command: ["apply_patch", adding("a")], workdir: "web", timeout_ms: 1000 }, "web/a"],
    [{ cmd: `apply_patch<<'EOF'\n${adding("a")}EOF` }, "a"],
    [{ command: ["bash", "-lc", `cd src && apply_patch <<EOF\n${adding("a")}EOF`], workdir: "web" }, "web/src/a"],
  ])("a patch sent to the shell as %j is for %s", async (input, path) => {
    expect(await given("shell", input, patching)).toEqual(["apply_patch", { patch: adding(path) }]);
  });

  test("a tool that the request hides has its arguments read too", async () => {
    const read = await given("Write", { file_path: "a", content: "x" }, patching);
    expect(read).toEqual(["write_file", { path: "a", content: "x" }]);
  });

  test("an MCP tool answers to its shorter names, but not to one word or for another server", async () => {
    const tools = ["mcp__hub__get_issue", "mcp__hub__search"].flatMap((name) => own(object({}), name).tools);
    for (const name of ["get_issue", "hub.get-issue", "hub__get_issue"])
      expect(await given(name, {}, { tools })).toEqual(["mcp__hub__get_issue", {}]);
    for (const name of ["search", "mcp__lab__get_issue"])
      expect(await given(name, {}, { tools })).toContain("There is no tool named");
  });

  test("a user's tool keeps its name, also while it is withheld", async () => {
    const { tools } = own(z.object({ command: z.string() }), "bash");
    expect(await given("bash", { command: "ls" }, { tools })).toEqual(["bash", { command: "ls" }]);
    const hidden = { tools: [{ ...tools[0], deferred: true }], builtIns: ["coder", "tool-search"] };
    expect(await given("bash", { command: "ls" }, hidden)).toContain("bash did not run");
  });

  test("a plugin's callTool is taken to the letter", async () => {
    const { host } = await shell({ builtIns: ["lenient", "coder"], files: { a: "one\ntwo\n" } });
    expect(await host.agent.callTool("read_file", { path: "a", unknown: 1 })).toMatchObject({ isError: false });
    expect(await host.agent.callTool("read_file", { path: "a", offset: "2" })).toMatchObject({ isError: true });
  });
});

describe("any tool", () => {
  const schema = object({
    issueNumber: { type: "integer" },
    draft: { anyOf: [{ type: "boolean" }, { type: "null" }] },
    labels: { type: "array", items: { type: "string" } },
    title: { type: "string" },
    state: { type: "string", enum: ["in_review", "open"] },
    extra: { type: "object" },
  });

  test.each([
    [{ issue_number: " 12" }, { issueNumber: 12 }],
    [{ draft: "False" }, { draft: false }],
    [{ draft: null, title: null, issueNumber: "" }, { draft: null }],
    [{ labels: '["a","b"]' }, { labels: ["a", "b"] }],
    [{ labels: "bug" }, { labels: ["bug"] }],
    [{ labels: [1, true] }, { labels: ["1", "true"] }],
    [
      { title: "null", state: "In-Review" },
      { title: "null", state: "in_review" },
    ],
    [
      { title: '{"a": 1}', extra: '{"any":"3"}' },
      { title: '{"a": 1}', extra: { any: "3" } },
    ],
  ])("%j has one plain reading", async (input, read) => {
    expect(await given("own", input, own(schema))).toEqual(["own", read]);
  });

  test.each([{ labels: "a, b" }, { issueNumber: "12abc" }, { issueNumber: "1.5" }, { draft: "maybe" }])(
    "%j has none",
    async (input) => {
      expect(await given("own", input, own(schema))).toContain("Invalid arguments");
    },
  );

  test.each([
    ["a JSON Schema", schema],
    ["a zod object", z.object({ title: z.string().optional() })],
    ["a zod object with no fields", z.object({})],
    ["a JSON Schema with no fields", object({})],
  ])("%s refuses an argument that it would pass over", async (_, input) => {
    expect(await given("own", { description: "Text" }, own(input))).toContain("There is no argument description.");
  });

  test.each([
    ["any object", { type: "object" }],
    ["additionalProperties", object({ a: {} }, { additionalProperties: true })],
    ["a loose object", z.looseObject({ a: z.string().optional() })],
    ["a transform", z.preprocess(({ b }) => ({ a: b }), z.object({ a: z.string() }))],
  ])("a schema with %s keeps others", async (_, input) => {
    expect(await given("own", { b: "1" }, own(input))).toEqual(["own", { b: "1" }]);
  });
});

describe("a schema with parts", () => {
  const item = { $ref: "#/$defs/Item" };
  const referring = object(
    {
      item,
      maybe: { anyOf: [item, { type: "null" }] },
      wrapped: { allOf: [item] },
      circle: { $ref: "#/properties/circle" },
      level: { enum: [1, 2] },
      sizes: { type: "object", additionalProperties: { type: "number" } },
    },
    { $defs: { Item: object({ count: { type: "integer" }, dry_run: { type: "boolean" }, next: item }) } },
  );
  const choosing = z.object({
    action: z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("move"), to: z.tuple([z.number(), z.string()]) }),
      z.object({ kind: z.literal("drop"), force: z.boolean().optional() }),
    ]),
  });

  test.each([
    [{ item: '{"next":{"count":"3"}}' }, { item: { next: { count: 3 } } }, referring],
    [{ maybe: { dryRun: "true" }, item: null }, { maybe: { dry_run: true } }, referring],
    [{ wrapped: { count: "1" }, circle: "1" }, { wrapped: { count: 1 }, circle: "1" }, referring],
    [{ level: "2", sizes: { a: "1" } }, { level: 2, sizes: { a: 1 } }, referring],
    [{ action: { kind: "move", to: ["1", 2] } }, { action: { kind: "move", to: [1, "2"] } }, choosing],
  ])("%j is read as %j", async (input, read, schema) => {
    expect(await given("own", input, own(schema))).toEqual(["own", read]);
  });

  test.each([
    [{ maybe: { dry: true } }, "There is no argument maybe.dry.", referring],
    [{ action: { kind: "drop", dry: true } }, "no argument action.dry. Those that exist are: kind, force.", choosing],
  ])("%j is refused", async (input, why, schema) => {
    expect(await given("own", input, own(schema))).toContain(why);
  });
});

test("JSON content that comes as an object is written as JSON", async () => {
  const replies = [call("write_file", { path: "p.json", content: { name: "a", files: [] } }), "ok"];
  const clai = await shell({ builtIns: ["lenient", "coder"], replies });
  await clai.send("go");
  expect(readFileSync(join(clai.cwd, "p.json"), "utf8")).toBe('{\n  "name": "a",\n  "files": []\n}\n');
});

describe.each([
  ["openai-compatible", "length"],
  ["anthropic", "max_tokens"],
  ["openai", "max_output_tokens"],
])("over %s", (provider, finish) => {
  test("a call that the output limit cut tells the model so", async () => {
    const half = { calls: [{ name: "write_file", json: '{"path":"a.txt","content":"one\\ntw' }], finish };
    const server = await modelServer([half, "ok"]);
    const box = sandbox();
    await box.run([...server.args(provider), "--approve", "auto", "-p", "go"]);
    expect(server.requests[1].messages.at(-1).text).toMatch(/reached the output limit.*in pieces/);
    expect(existsSync(join(box.cwd, "a.txt"))).toBe(false);
  });

  test("a mangled name runs, shows as ours, and goes back in a form that the server takes", async () => {
    const server = await modelServer([call("shell<|channel|>commentary", { cmd: "echo hi" }), "ok"]);
    const { stdout } = await sandbox().run([...server.args(provider), "--json", "-p", "go"]);
    expect(JSON.parse(stdout).activity).toMatchObject([
      { tool: "shell", input: { command: "echo hi" }, status: "done" },
    ]);
  });
});

test("the conversation keeps a call as it was sent, and a replay shows it as it ran", async () => {
  const box = sandbox({ a: "one" });
  const server = await modelServer([call("Read", { file_path: "a" }), "ok"]);
  const session = await createSession({
    cwd: box.cwd,
    env: box.env,
    model: "openai-compatible:mock",
    baseUrl: server.url,
  });
  onTestFinished(() => session.close());
  await session.prompt("go");
  expect(session.host.session.messages.flatMap(({ content }) => content)).toContainEqual(
    expect.objectContaining({ name: "Read", input: { file_path: "a" } }),
  );
  const replayed = session.replay().find(({ type }) => type === "tool_result");
  expect(replayed).toMatchObject({ tool: "read_file", input: { path: "a" }, status: "done" });
});
