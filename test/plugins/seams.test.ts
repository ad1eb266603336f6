import { readFileSync } from "node:fs";
import { textOf, tool, userMessage, z } from "clai";
import { describe, expect, test } from "vitest";
import { call, deferred, modelServer, results, sandbox, shell } from "../support/index.js";

const on = (hook, handler) => ({ activate: (host) => host.on(hook, handler) });
const write = (path = "a.txt") => call("write_file", { path, content: "a" });

describe("before_spawn", () => {
  test("sees the owner and the call, and the gate sees the command without its wrapper", async () => {
    const seen = [];
    const wrap = on("before_spawn", (event) => {
      seen.push({ owner: event.owner, callId: event.call?.id });
      event.args = ["WRAPPED=yes", event.command, ...event.args];
      event.command = "env";
      event.cwd = `${event.cwd}/sub`;
      event.env.MORE = "too";
    });
    const command = 'echo "$WRAPPED $MORE $(basename $PWD)"';
    const replies = [call("shell", { command }), "ok"];
    const files = { "sub/a": "" };
    const clai = await shell({ plugins: { wrap }, builtIns: ["coder", "approvals"], answers: ["y"], files, replies });
    await clai.send("go");
    expect(results(clai)).toEqual(["yes too sub\n[exit code 0]"]);
    expect(seen).toEqual([{ owner: "coder", callId: clai.host.session.messages[2].callId }]);
    expect(clai.printed.join("\n")).toContain(`$ ${command}`);
  });

  test("may be async, and the child's input and output are kept meanwhile", async () => {
    const ready = deferred();
    const late = on("before_spawn", async (event) => {
      event.env.WORD = await ready.promise;
    });
    const { host } = await shell({ plugins: { late } });
    const child = host.spawn("sh", ["-c", "cat; echo $WORD >&2"], { stdin: true });
    child.stdin.end("early");
    expect(child.pid).toBeUndefined();
    ready.resolve("late");
    expect(await child.output()).toEqual({ code: 0, signal: null, stdout: "early", stderr: "late\n" });
  });

  test("a child that is stopped while it waits never starts", async () => {
    const { host } = await shell({ plugins: { stuck: on("before_spawn", () => new Promise(() => {})) } });
    const child = host.spawn("echo", ["ran"]);
    await child.stop();
    expect(await child.output()).toMatchObject({ signal: "SIGTERM", stdout: "" });
  });

  test.each([
    ["cancels", (event) => event.cancel("Not here."), "Cannot start bash: Not here."],
    ["rejects", () => Promise.reject(new Error("Broken.")), "Plugin guard failed in before_spawn: Broken."],
  ])("a handler that %s keeps the command from running", async (_name, handler, said) => {
    const replies = [call("shell", { command: "touch ran" }), "ok"];
    const clai = await shell({ plugins: { guard: on("before_spawn", handler) }, builtIns: ["coder"], replies });
    await clai.send("go");
    expect(results(clai)[0]).toContain(said);
    expect(() => readFileSync(`${clai.cwd}/ran`)).toThrow("ENOENT");
  });
});

describe("a handler's advice", () => {
  const allows = on("before_tool_execute", (event) => event.allow());
  const asks = on("before_tool_execute", (event) => event.ask("Look first."));
  const run = async (plugins, settings, builtIns = ["coder", "approvals"]) => {
    const clai = await shell({ plugins, builtIns, settings, answers: ["y"], replies: [write(), "ok"] });
    await clai.send("go");
    return { asked: clai.questions.length, ran: results(clai)[0].startsWith("Created") };
  };

  test.each([
    ["allow spares the question", { allows }, {}, { asked: 0, ran: true }],
    ["allow lifts no deny rule", { allows }, { "approvals.deny": ["write(a.txt)"] }, { asked: 0, ran: false }],
    ["allow lifts no read-only mode", { allows }, { "approvals.mode": "read_only" }, { asked: 0, ran: false }],
    ["ask beats a later allow", { a: asks, b: allows }, {}, { asked: 1, ran: true }],
    ["ask and the gate's own question are one question", { asks }, {}, { asked: 1, ran: true }],
    ["ask beats an allow rule", { asks }, { "approvals.allow": ["write(**)"] }, { asked: 1, ran: true }],
    ["ask holds in bypass", { asks }, { "approvals.mode": "bypass" }, { asked: 1, ran: true }],
  ])("%s", async (_name, plugins, settings, expected) => {
    expect(await run(plugins, settings)).toEqual(expected);
  });

  test("ask holds with no gate at all", async () => {
    expect(await run({ asks }, {}, ["coder"])).toEqual({ asked: 1, ran: true });
  });
});

describe("the end of a run", () => {
  test("a handler has it go on, and later handlers see only its last ending", async () => {
    const endings = [];
    const plugins = {
      a: on("after_run", ({ reply, goOn }) => reply === "Half." && goOn("Finish it.")),
      b: on("after_run", ({ reply }) => void endings.push(reply)),
    };
    const clai = await shell({ plugins, replies: ["Half.", "Whole."] });
    expect(await clai.send("go")).toMatchObject({ outcome: "completed", reply: "Whole." });
    expect(clai.host.session.messages.map(({ content }) => textOf(content))).toEqual([
      "go",
      "Half.",
      "Finish it.",
      "Whole.",
    ]);
    expect(endings).toEqual(["Whole."]);
  });

  test.each([
    [{}, 26, "go on 25 times"],
    [{ max_steps: 3 }, 3, "--max-steps"],
  ])("a handler that always has it go on is stopped, with %o", async (settings, requests, reason) => {
    const plugins = { again: on("after_run", ({ goOn }) => goOn("Again.")) };
    const clai = await shell({ plugins, settings, replies: Array(40).fill("Done.") });
    expect(await clai.send("go")).toMatchObject({ outcome: "stopped", reason: expect.stringContaining(reason) });
    expect(clai.requests).toHaveLength(requests);
  });

  test("a handler can stop it", async () => {
    const clai = await shell({
      plugins: { picky: on("after_run", ({ stop }) => stop("Not good.")) },
      replies: ["Done."],
    });
    expect(await clai.send("go")).toEqual({ outcome: "stopped", reply: "Done.", reason: "Not good." });
  });

  test("a handler can change its reply, and the conversation keeps what the model wrote", async () => {
    const shout = on("after_run", (event) => {
      event.reply = event.reply.toUpperCase();
      if (event.reply === "BAD.") event.stop("Not good.");
    });
    const clai = await shell({ plugins: { shout }, replies: ["Done.", "Bad."] });
    expect(await clai.send("go")).toMatchObject({ outcome: "completed", reply: "DONE." });
    expect(textOf(clai.host.session.messages.at(-1).content)).toBe("Done.");
    expect(await clai.send("again")).toEqual({ outcome: "stopped", reply: "BAD.", reason: "Not good." });
  });

  test("a tool's result ends it with no further request, and the next turn goes on from there", async () => {
    const execute = () => ({ content: "42", endsRun: true });
    const tools = [tool({ name: "answer", description: "Answer.", input: z.object({}), execute })];
    const clai = await shell({ plugins: { last: { default: { tools } } }, replies: [call("answer"), "More."] });
    expect(await clai.send("go")).toMatchObject({ outcome: "completed", reply: "42" });
    expect(clai.requests).toHaveLength(1);
    expect((await clai.send("and?")).reply).toBe("More.");
  });
});

describe("a run's own model and roots", () => {
  test("a sub-agent with a folder writes and runs there, and may read around it", async () => {
    const clai = await shell({
      builtIns: ["coder", "subagents"],
      files: { "lib/keep": "", "top.txt": "top" },
      replies: [
        call("delegate", { task: "Work.", cwd: "lib" }),
        {
          calls: [
            write(),
            call("shell", { command: "pwd" }),
            call("read_file", { path: "../top.txt" }),
            write("../b.txt"),
          ].flatMap(({ calls }) => calls),
        },
        "Done there.",
        "ok",
      ],
    });
    await clai.send("go");
    const outputs = clai.requests[2].prompt.at(-1).content.map(({ output }) => output.value);
    expect(outputs).toEqual([
      "Created a.txt.",
      `${clai.cwd}/lib\n[exit code 0]`,
      "1|top",
      expect.stringContaining("is outside"),
    ]);
    expect(readFileSync(`${clai.cwd}/lib/a.txt`, "utf8")).toBe("a");
  });

  test("a folder outside the open ones is refused", async () => {
    const { host } = await shell();
    await expect(host.agent.run({ task: "Work.", cwd: ".." })).rejects.toThrow("outside the open folders");
  });

  test("hooks see the model that the run talks to", async () => {
    const models = [];
    const watch = on("before_run", ({ run }) => void models.push(run.model.id));
    const clai = await shell({ plugins: { watch }, replies: ["One.", "Two."] });
    await clai.send("go");
    await clai.host.agent.run({ task: "Work.", model: "test:other" });
    expect(models).toEqual(["test:scripted", "test:other"]);
  });
});

test("a subcommand opens sessions under the shell's flags, and lists them", async () => {
  const box = sandbox({
    "other/keep": "",
    "~/.config/clai/plugins/twice.ts": `export const declaration = { subcommands: [{ name: "twice", shellFlags: true }] };
      export const activate = (host) => host.commands.subcommand("twice", async ([prompt]) => {
        for (const cwd of [".", "other"]) console.log((await (await host.sessions.open({ cwd })).prompt(prompt)).reply);
        console.log(host.sessions.list().length, host.sessions.list({ folder: host.roots.cwd })[0].title);
        return 0;
      });`,
  });
  const server = await modelServer([write(), "One.", write(), "Two."]);
  const run = await box.run(["twice", ...server.args(), "--approve", "edits", "Write it"]);
  expect(run).toMatchObject({ code: 0, stdout: "One.\nTwo.\n2 Write it\n" });
  expect([box.read("a.txt"), box.read("other/a.txt")]).toEqual(["a", "a"]);
});

test("a call has one id in events, hooks and stored messages, even from a model that repeats its ids", async () => {
  const box = sandbox({ "a.txt": "a" });
  const read = { calls: [{ name: "read_file", input: { path: "a.txt" }, id: "call_0" }] };
  const server = await modelServer([read, read, "Done.", read, "Done."]);
  const ids = async (...args) =>
    JSON.parse((await box.run([...server.args(), "--json", ...args, "-p", "go"])).stdout).activity.map(({ id }) => id);
  const live = [...(await ids()), ...(await ids("-c"))];
  const { host } = await shell({ home: box.home, resume: "latest" });
  expect(host.session.messages.flatMap(({ callId }) => callId ?? [])).toEqual(live);
  expect(new Set(live).size).toBe(3);
});

describe("choices for a front end", () => {
  test("commands.complete gives what a command offers, and nothing for one that is not there", async () => {
    const { host } = await shell({ builtIns: ["approvals"] });
    expect(await host.commands.complete("approve")).toContainEqual({ text: "bypass", detail: "nothing is checked" });
    expect(await host.commands.complete("effort")).toContainEqual({ text: "high" });
    expect(await host.commands.complete("nothing")).toEqual([]);
  });

  test("agent.models lists the model in use, its server's others, and those of providers with a key", async () => {
    const server = await modelServer([], { models: [{ id: "other" }, { id: "mock" }] });
    const box = sandbox({
      "list.js": `export const activate = (host) => host.commands.register({ name: "list", description: "",
        run: async () => host.ui.print((await host.agent.models()).map(({ id }) => id).join(" ")) });`,
    });
    const provider = (name) => [
      "--set",
      `providers.${name}=${JSON.stringify({ base_url: server.url, key_variable: name.toUpperCase(), models: { m: {} } })}`,
    ];
    const args = [...server.args(), ...provider("keyed"), "--plugin", "./list.js", "-p", "/list"];
    const { stdout, stderr } = await box.run(args, { env: { KEYED: "key" } });
    expect((stdout + stderr).trim()).toBe("openai-compatible:mock openai-compatible:other keyed:m");
  });
});

describe("a request's own middleware", () => {
  const warmer = { specificationVersion: "v3", transformParams: async ({ params }) => ({ ...params, temperature: 2 }) };

  test("a handler of before_model_request wraps that request alone", async () => {
    const once = [warmer];
    const wrap = on("before_model_request", (event) => event.middleware.push(...once.splice(0)));
    const clai = await shell({ plugins: { wrap }, replies: ["one", "two"] });
    await clai.send("a");
    await clai.send("b");
    expect(clai.requests.map(({ temperature }) => temperature)).toEqual([2, undefined]);
  });

  test("agent.request takes it too", async () => {
    const clai = await shell({ replies: ["one"] });
    await clai.host.agent.request({ purpose: "test", messages: [userMessage("a")], middleware: [warmer] });
    expect(clai.requests[0].temperature).toBe(2);
  });
});

test("inspect tells a user's handlers from the built-ins'", async () => {
  const { host } = await shell({ plugins: { guard: on("before_tool_execute", () => {}) }, builtIns: ["approvals"] });
  expect(host.inspect().handlers.filter(({ hook }) => hook === "before_tool_execute")).toEqual([
    { owner: "guard", hook: "before_tool_execute", builtIn: false },
    { owner: "approvals", hook: "before_tool_execute", builtIn: true },
  ]);
});

test("a mode's line runs during a turn only when the mode says so", async () => {
  const asked = deferred();
  const answer = deferred();
  const hurried = deferred();
  const ran = [];
  const mode = {
    name: "percent",
    usage: "%",
    description: "",
    claims: (line) => line.startsWith("%"),
    duringTurn: async (line) => line === "%now",
    run(line) {
      ran.push(line);
      hurried.resolve();
    },
  };
  const reply = () => {
    asked.resolve();
    return answer.promise;
  };
  const clai = await shell({ plugins: { percent: { activate: (host) => host.ui.mode(mode) } }, replies: [reply] });
  const sent = [clai.send("go")];
  await asked.promise;
  sent.push(clai.send("%later"), clai.send("%now"));
  await hurried.promise;
  expect(ran).toEqual(["%now"]);
  answer.resolve({ text: "ok" });
  await Promise.all(sent);
  expect(ran).toEqual(["%now", "%later"]);
});

test("an unknown command leads to the one that is sought by that name, and takes the name from nobody", async () => {
  const clai = await shell({ builtIns: ["coder"] });
  await clai.send("/tasks");
  expect(clai.problems).toEqual([expect.stringContaining("There is no command /tasks. Try /jobs")]);
  const ran = [];
  clai.host.commands.register({ name: "tasks", description: "Mine", run: () => void ran.push("mine") });
  await clai.send("/tasks");
  expect(ran).toEqual(["mine"]);
});

test("inspect() lists what was registered since it was last asked, and not what was withdrawn", async () => {
  const clai = await shell();
  const names = () => clai.host.inspect().commands.map(({ name }) => name);
  expect(names()).not.toContain("late");
  const withdraw = clai.host.commands.register({ name: "late", description: "Late", run() {} });
  expect(names()).toContain("late");
  withdraw();
  expect(names()).not.toContain("late");
});

test("a prompt that a plugin appended is not called unanswered", async () => {
  const clai = await shell({ replies: ["One.", "Two."] });
  await clai.send("one");
  clai.host.session.append([userMessage("Keep this in mind.")]);
  await clai.send("two");
  const sent = JSON.stringify(clai.requests[1].prompt);
  expect(sent).toContain("Keep this in mind.");
  expect(sent).not.toContain("no reply");
});
