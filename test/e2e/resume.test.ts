import { shown, tool, topic, topics, z } from "clai";
import { expect, test } from "vitest";
import { call, modelServer, sandbox, shell } from "../support/index.js";

const BADGE = `import { topic, z } from "clai";
  const badge = topic("badge", z.object({ count: z.number() }));
  export function activate(host) {
    host.render(badge, ({ count }) => ["badge " + "*".repeat(count)]);
    host.on("turn_end", () => host.ui.show(badge, { count: 3 }));
  }`;

/** From the first prompt to the status row. */
const transcript = (clai) => clai.text().slice(clai.text().indexOf("▌"));

test("a resume draws what the live turns drew, and shows the same token count", async () => {
  const box = sandbox({ "a.ts": "const a = 1;\n", "~/.config/clai/plugins/badge.ts": BADGE });
  const edit = (from, to) => call("edit_file", { path: "a.ts", old_text: from, new_text: to });
  const server = await modelServer([
    { reasoning: "Let me think.", text: "I will **read** first.", ...call("read_file", { path: "a.ts" }) },
    edit("1", "2"),
    call("delegate", { task: "Look around" }),
    call("list_files"),
    "Looked.",
    edit("missing", "x"),
    "## Done\n\n- one\n- two",
    edit("2", "3"),
    call("update_plan", { steps: [{ text: "All", status: "done" }] }),
    "Second.",
  ]);
  const live = await box.shell(server.args());
  live.send("Change it");
  await live.answer("y");
  await live.waitFor("badge ***");
  await live.idle();
  live.press("shift+tab");
  await live.waitFor("Approvals: edits");
  live.send("Once more");
  await live.waitFor(/Second\.[\s\S]*badge/);
  await live.idle();
  const drawn = transcript(live).replace(/^· Approvals: edits.*\n/m, "");
  live.send("/quit");
  await live.exited;

  const resumed = await box.shell([...server.args(), "--approve", "edits", "-c"]);
  await resumed.waitFor(/Second\.[\s\S]*1 file changed/);
  await resumed.idle();
  expect(drawn).toMatch(/\+const a = 2;[\s\S]*\+const a = 3;/);
  expect(transcript(resumed)).toBe(drawn);
});

test("the token count after a resume or a rewind is that of the point reached", async () => {
  const box = sandbox();
  const counted = (input) => ({ text: "ok", usage: { input, output: 10 } });
  const server = await modelServer([counted(5000), counted(9000)]);
  await box.run([...server.args(), "-p", "one"]);
  await box.run([...server.args(), "-c", "-p", "two"]);
  const first = await shell({ home: box.home, resume: "latest" });
  expect(first.host.session.contextTokens).toBe(9010);
  first.host.session.rewind(2);
  expect(first.host.session.contextTokens).toBe(5010);
  await first.close();
  expect((await shell({ home: box.home, resume: "latest" })).host.session.contextTokens).toBe(5010);
});

test("the token count after a compaction survives a resume", async () => {
  const { home } = sandbox();
  const long = "word ".repeat(8000);
  const options = { home, builtIns: ["compaction"], model: { contextWindow: 100_000 } };
  const clai = await shell({ ...options, replies: [long, long, long, "A summary."] });
  for (const prompt of ["one", "two", "three"]) await clai.send(prompt);
  const before = clai.host.session.contextTokens;
  await clai.send("/compact");
  const after = clai.host.session.contextTokens;
  await clai.close();
  expect(after).toBeLessThan(before / 2);
  expect((await shell({ ...options, resume: "latest" })).host.session.contextTokens).toBe(after);
});

test("a plugin of the first release still sets the count and the window by its topic", async () => {
  const { host } = await shell({ builtIns: ["usage"] });
  host.emit(topics.contextCuts, { cut: 0, kept: [], summaryTokens: 0, tokens: 123, window: 4000 });
  expect(host.session).toMatchObject({ contextTokens: 123, contextWindow: 4000 });
});

test("a replay follows rewinds and forks, and gives odd block data back as it was or as its text", async () => {
  const things = topic("things", z.custom());
  const echo = tool({
    name: "echo",
    description: "Echo.",
    input: z.object({}),
    execute: () => ({ content: "out", show: shown(things, { bytes: Buffer.from("hi") }) }),
  });
  const activate = (host) => {
    host.add({ tools: [echo] });
    host.on("turn_start", ({ text }) => host.ui.show(things, new Map(), { source: `map of ${text}` }));
  };
  const server = await modelServer([call("echo"), "One.", "Two.", "Three."]);
  const { host } = await shell();
  const options = { model: "openai-compatible:mock", baseUrl: server.url, plugins: { odd: { activate } } };
  const session = await host.sessions.open(options);
  await session.prompt("one");
  const end = session.host.session.messages.at(-1).id;
  await session.prompt("two");
  session.host.session.rewind(end);
  await session.prompt("three");
  await session.prompt("/fork");
  const events = session.replay();
  const of = (wanted) => events.filter(({ type }) => type === wanted);
  expect(of("line").map(({ text }) => text)).toEqual(["one", "three"]);
  expect(of("block")).toMatchObject([{ data: null, source: "map of one" }, { source: "map of three" }]);
  expect(of("tool_result")).toMatchObject([{ output: "out", show: { data: { bytes: Buffer.from("hi") } } }]);
});

test("the status row is not idle while a plugin's start holds up the resume", async () => {
  const slow = `export function activate(host) {
    host.on("session_start", () => new Promise(() => host.ui.print("Holding on.")));
  }`;
  const server = await modelServer(["Hello."]);
  const box = sandbox();
  await box.run([...server.args(), "-p", "Hi"]);
  box.write("~/.config/clai/plugins/slow.ts", slow);
  const clai = box.terminal([...server.args(), "-c"]);
  await clai.waitFor(/Holding on\.[\s\S]*starting…/, { screen: true });
});

test("a long session is drawn in order, and a line that was sent meanwhile comes below it", async () => {
  const box = sandbox();
  const reply = (turn) => `Reply ${turn}.\n\n${"```ts\nconst a = 1;\n```\n\n".repeat(30)}`;
  const server = await modelServer([0, 1, 2, 3].map(reply));
  for (const turn of [0, 1, 2]) await box.run([...server.args(), ...(turn ? ["-c"] : []), "-p", `Prompt ${turn}.`]);
  const clai = await box.shell(server.args());
  clai.send("/resume latest");
  clai.send("Prompt 3.");
  await clai.waitFor("Reply 3.");
  await clai.idle();
  const expected = [0, 1, 2, 3].flatMap((turn) => [`Prompt ${turn}.`, `Reply ${turn}.`]);
  expect(clai.text().match(/(Prompt|Reply) \d\./g)).toEqual(expected);
});

test("a session on a server that was given by flags goes back to it, and the stored model's key does not", async () => {
  const [box, usual, local] = [sandbox(), await modelServer(["Usual."]), await modelServer(["Hello.", "Again."])];
  await box.run(["set", "providers.usual", JSON.stringify({ base_url: usual.url, key_command: "echo the-key" })]);
  await box.run(["set", "model", "usual:big"]);
  const clai = await box.shell(local.args(), { cols: 140 });
  clai.send("hi");
  await clai.waitFor("Hello.");
  clai.send("/quit");
  await clai.waitFor(`Resume with: clai --model openai-compatible:mock --base-url ${local.url} --resume `);

  expect((await box.run(["--base-url", local.url, "-c", "-p", "more"])).stdout).toContain("Again.");
  expect(local.requests[1].body.model).toBe("mock");
  expect(JSON.stringify(local.requests[1].headers)).not.toContain("the-key");
  const { stderr } = await box.run(["-c", "-p", "and more"]);
  expect(stderr).toContain("This session used openai-compatible:mock, and goes on with usual:big.");
  const moved = await box.run(["--base-url", local.url, "-p", "/status"]);
  expect(moved.stderr).toMatch(/--base-url sends the requests of usual:big to 127.0.0.1:\d+, with its key command/);
});

test("the command that resumes repeats the flags, and not the prompt", async () => {
  const server = await modelServer(["Hello."]);
  const flags = ["--deny", "exec(rm *)", "--approve=read_only", "--no-web", "--set", "bell=false"];
  const clai = await sandbox().shell([...flags, ...server.args(), "say hello"], { cols: 60 });
  await clai.waitFor("Hello.");
  clai.send("/quit");
  await clai.exited;
  const command = `${server.url} --deny 'exec(rm *)' --approve read_only --no-web --set 'bell=false' --resume `;
  expect(clai.raw).toContain(command);
});

test("--base-url alone says that it sends OPENAI_API_KEY", async () => {
  const server = await modelServer(["Hello."]);
  const { stderr } = await sandbox().run(["--base-url", server.url, "-p", "hi"], {
    env: { OPENAI_API_KEY: "the-key" },
  });
  expect(server.requests[0].headers.authorization).toBe("Bearer the-key");
  expect(stderr).toMatch(/--base-url sends the requests of openai-compatible:.* with OPENAI_API_KEY/);
});

test("the transcript view finds the turns that a resume did not draw", async () => {
  const box = sandbox();
  const turns = Array.from({ length: 12 }, (_, turn) => turn);
  const server = await modelServer([call("list_files"), ...turns.map((turn) => `Reply <${turn}>.`)]);
  const live = await box.shell(server.args());
  for (const turn of turns) {
    live.send(`Prompt ${turn}`);
    await live.waitFor(`Reply <${turn}>.`);
    await live.idle();
  }
  live.send("/quit");
  await live.exited;

  const clai = await box.shell([...server.args(), "-c"]);
  await clai.waitFor("Reply <11>.");
  expect(clai.text()).not.toContain("Reply <0>.");
  clai.press("ctrl+r");
  await clai.waitFor("/ search", { screen: true });
  clai.type("g");
  await clai.waitFor(/Resumed session[\s\S]*Prompt 0[\s\S]*list_files[\s\S]*Reply <0>[\s\S]*Reply <1>[\s\S]*Prompt 2/, {
    screen: true,
  });
  clai.type("/nowhere\r");
  await clai.waitFor(/ No block holds "nowhere"\.\s*$/, { screen: true });
});
