import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type FilePart, textOf, topics } from "clai";
import { expect, test } from "vitest";
import { findKernel, runtimeFolder } from "../../../src/builtins/python/connections.ts";
import { looksComplete } from "../../../src/builtins/python/editing.ts";
import { findPython } from "../../../src/builtins/python/requirements.ts";
import { call, isAlive, needs, sandbox, shell } from "../../support/index.js";

async function atPrompt(options = {}) {
  if (!options.env) needs("ipykernel");
  const clai = await shell({ builtIns: ["python"], ...options });
  const cell = async (code: string) => {
    clai.printed.length = 0;
    await clai.send(code);
    return clai.printed
      .filter((text: string) => !text.includes("Cells are logged"))
      .join("\n")
      .replace(/^│ ?/gm, "");
  };
  const agent = async (code: string) => textOf((await clai.host.agent.callTool("run_python", { code })).content);
  const tools = () => clai.host.inspect().tools.map(({ spec }: { spec: { name: string } }) => spec.name);
  expect(tools()).not.toContain("run_python");
  await clai.send("/python");
  return { clai, cell, agent, tools };
}

test("lines wait for the kernel, outputs become blocks, and the notebook is valid", async () => {
  needs("matplotlib", "nbformat");
  const { clai, cell, agent, tools } = await atPrompt({ answers: ["Ada"], replies: ["Hello."] });
  const media: FilePart[] = [];
  clai.host.on(topics.media, (part: FilePart) => void media.push(part));
  expect(clai.status()).toEqual(["python starting"]);
  expect(await cell("import os, sys; print('é', os.getcwd()); 6 * 7")).toBe(`é ${clai.cwd}\n42`);
  expect(tools()).toEqual(["run_python"]);
  expect(await cell("1 / 0")).toMatch(/^× .*ZeroDivisionError: division by zero$/s);
  expect(await cell("input('Name? ') * 2")).toBe("'AdaAda'");
  expect(await cell("len?")).toContain("Return the number of items");
  expect(await cell("for n in range(200_000): print(n)")).toMatch(/^0\n1\n.*more lines.*\n199999$/s);
  await cell("import matplotlib.pyplot as plt; plt.plot([1, 2]);");
  expect(media.map(({ data }) => Buffer.from(data, "base64").toString("latin1", 1, 4))).toEqual(["PNG"]);
  const plotted = await clai.host.agent.callTool("run_python", { code: "plt.plot([2, 1]); plt.show()" });
  expect(plotted.content.at(-1)).toMatchObject({ type: "file", mediaType: "image/png" });

  await clai.send("/agent");
  expect(await clai.send("hello")).toMatchObject({ reply: "Hello." });
  const [python, pid] = (await agent("print(sys.executable, os.getpid())")).split(" ");
  const folder = join(clai.host.paths.data, "plugins/python");
  const file = join(folder, readdirSync(folder)[0] ?? "");
  execFileSync(python ?? "", [
    "-W",
    "error::UserWarning",
    "-c",
    "import nbformat, sys; nbformat.validate(nbformat.read(sys.argv[1], 4))",
    file,
  ]);
  const { cells } = JSON.parse(readFileSync(file, "utf8"));
  expect(cells).toHaveLength(8);
  expect(cells[1]).toMatchObject({ source: "1 / 0", execution_count: 2, outputs: [{ ename: "ZeroDivisionError" }] });
  await clai.send("/plugins disable python");
  expect([isAlive(pid), tools()]).toEqual([false, []]);
});

test("the agent reads every name, and its assignments stay in its layer until promoted", async () => {
  const { clai, cell, agent } = await atPrompt();
  await cell("x, items = 1, []; 'mine'");
  const scopes = "def f(): return x\nclass C: y = x\nf(), C.y, [x for _ in 'a'], user_names()";
  expect(await agent(scopes)).toBe("(1, 1, [1], ['items', 'x'])");
  await cell("x = 2");
  expect(await agent("def g():\n  global x\n  x += 10\ng()\nimport json as z\nitems.append(x)\nx")).toBe("12");
  expect(await agent("del items")).toContain("NameError");
  expect(await cell("x, items, 'z' in dir(), _")).toBe("(2, [12], False, 'mine')");
  expect(await cell("/promote x")).toContain("x is in your namespace");
  expect(await cell("x")).toBe("12");
  expect((await cell("/promote nope")) + clai.problems).toContain(
    "The agent has no variable nope. It has: C, f, g, x, z.",
  );

  const failure = await agent("a = 1\nint('x')");
  expect(failure).toMatch(/int\('x'\).*ValueError/s);
  expect(failure).not.toContain("exec(");
  expect(await agent("def (")).toContain("SyntaxError");
  expect(await agent("input()")).toContain("EOFError");
  expect(await agent("exit()")).toContain("SystemExit");
  expect(await agent('import pickle; pickle.loads(pickle.dumps(iter("é😀\\\\"))).__next__()')).toBe("'é'");
});

test("a turn waits for the kernel, and no allow rule for shell commands lets run_python pass", async () => {
  const code = "open('ran', 'w')";
  const { clai } = await atPrompt({
    builtIns: ["python", "approvals"],
    settings: { "approvals.allow": ["exec(*)"] },
    replies: [call("run_python", { code }), "Refused."],
    answers: ["n"],
  });
  await clai.send("/agent");
  await clai.send("Run it");
  expect([clai.questions.length, clai.printed.join()]).toEqual([1, expect.stringContaining(code)]);
  expect(readdirSync(clai.cwd)).toEqual([]);
});

test("the agent learns why input() failed, and what a cancelled cell had printed", async () => {
  const { clai, cell, agent } = await atPrompt();
  await cell("import time");
  expect(await agent("input('Name? ')")).toMatch(/EOFError.*nobody can answer it in run_python/s);

  const cancel = new AbortController();
  clai.host.on(topics.toolCalls, ({ output }) => output?.includes("3 of 9") && cancel.abort());
  const code = "print('moved 3 of', 9, flush=True); time.sleep(60)";
  const { content } = await clai.host.agent.callTool("run_python", { code }, { signal: cancel.signal });
  expect(textOf(content)).toMatch(/^moved 3 of 9\n\[cancelled/);
});

test("code that is cancelled while it waits for a stubborn cell never runs", async () => {
  const { clai, cell } = await atPrompt();
  await cell("import os, time, signal");
  const runUntil = (code, sign) => {
    const cancel = new AbortController();
    clai.host.on(topics.toolCalls, (state) => sign(state) && setImmediate(() => cancel.abort()));
    return clai.host.agent.callTool("run_python", { code }, { signal: cancel.signal });
  };
  const stubborn =
    "signal.signal(2, signal.SIG_IGN); print(6 * 7, flush=True)\nwhile not os.path.exists('go'): time.sleep(0.01)";
  await runUntil(stubborn, ({ output }) => output?.includes("42"));
  await runUntil("open('late', 'w')", ({ status }) => status === "running");
  mkdirSync(join(clai.cwd, "go"));
  expect(await cell("os.path.exists('late')")).toBe("False");
});

test("a dead kernel is reported, and starts again", async () => {
  const { clai, cell, tools } = await atPrompt();
  await cell("x = 1; import os; os._exit(3)");
  expect(clai.problems).toEqual([expect.stringMatching(/^The kernel died \(exit code 3.*\/python starts again\.$/)]);
  expect([tools(), clai.status()]).toEqual([[], ["python: no kernel"]]);
  expect((await cell("1")) + clai.problems).toContain("that line was not run");
  await clai.send("/python");
  expect(await cell("x = 2; x")).toBe("2");
  await cell("log = open('log', 'w'); log.write('kept')");
  await clai.send("/python restart");
  expect(readFileSync(join(clai.cwd, "log"), "utf8")).toBe("kept");
  expect(await cell("x")).toContain("NameError");
  expect(clai.requests).toEqual([]);
});

test("--agent-proxy binds a callable that asks a read-only sub-agent", async () => {
  const replies = [call("read_file", { path: "a.txt" }), "It says 'é'.\n"];
  const { clai, cell } = await atPrompt({
    builtIns: ["python", "coder"],
    settings: { "python.agent_proxy": true },
    files: { "a.txt": "é" },
    replies,
  });
  expect(await cell("print(ask_agent('What is in a.txt?').upper())")).toContain("IT SAYS 'É'.");
  expect(JSON.stringify(clai.requests[0].prompt)).toContain("What is in a.txt?");
  expect(clai.requests[0].tools.map(({ name }: { name: string }) => name).sort()).toEqual([
    "grep",
    "list_files",
    "read_file",
  ]);
  expect(await cell("ask_agent('And now?')")).toContain("RuntimeError: The agent did not answer");
});

test("without ipykernel, /python says what to install, and the agent works on", async () => {
  const box = sandbox({ "venv/bin/python3": "#!/bin/sh\nexit 1\n" });
  chmodSync(box.path("venv/bin/python3"), 0o755);
  const { clai } = await atPrompt({
    env: { PATH: box.path("none"), VIRTUAL_ENV: box.path("venv") },
    replies: ["Hello."],
  });
  await expect
    .poll(() => clai.problems)
    .toEqual([expect.stringContaining(`${box.path("venv/bin/python3")} -m pip install ipykernel`)]);
  expect(await clai.send("hello")).toMatchObject({ reply: "Hello." });
});

test("while the kernel cannot be asked, unfinished input is told by its look", () => {
  const unfinished = ["if x:", "if x:  # why", "if x:\n  y", "f(1,", 's = """a', "@cache", "x = \\"];
  const finished = ["x = 1", "if x:\n  y\n", "'(' # (", "s = '''a\nb'''", "f(1,\n  2)", "x[1:]", "''"];
  expect([unfinished.filter(looksComplete), finished.filter(looksComplete)]).toEqual([[], finished]);
});

test("a kernel that Jupyter's own launcher put on loopback ports can be joined, and outlives clai", async () => {
  needs("ipykernel");
  const { host } = await shell();
  const file = join(runtimeFolder(host), "kernel-lab.json");
  mkdirSync(runtimeFolder(host), { recursive: true });
  const kernel = host.spawn(await findPython(host), ["-m", "ipykernel_launcher", "--ip=127.0.0.1", "-f", file]);
  await expect.poll(() => findKernel(host, "lab").catch(() => {})).toMatchObject({ connection: { transport: "tcp" } });
  const env = { JUPYTER_RUNTIME_DIR: runtimeFolder(host) };
  const guest = await shell({ builtIns: ["python"], env, settings: { "python.kernel": "lab", "python.start": true } });
  await guest.send("import os; os.getpid()");
  expect(guest.printed.at(-1)).toBe(`│ ${kernel.pid}`);
  await guest.send("/plugins disable python");
  expect(isAlive(kernel.pid)).toBe(true);
});

test("code that is cancelled while it waits for another client's cell never runs", async () => {
  const { clai, cell } = await atPrompt();
  await cell("import os, time");
  const env = { JUPYTER_RUNTIME_DIR: runtimeFolder(clai.host) };
  const name = readdirSync(env.JUPYTER_RUNTIME_DIR).find((file) => file.endsWith(".json"));
  const settings = { "python.kernel": name.replace(/^kernel-|\.json$/g, ""), "python.start": true };
  const guest = await shell({ builtIns: ["python"], env, settings });
  await guest.send("os.getpid()");
  const long = cell("os.mkdir('begun')\nwhile not os.path.exists('go'): time.sleep(0.01)");
  await expect.poll(() => readdirSync(clai.cwd)).toContain("begun");
  const cancel = new AbortController();
  guest.host.on(topics.toolCalls, ({ status }) => status === "running" && setImmediate(() => cancel.abort()));
  await guest.host.agent.callTool("run_python", { code: "open('late', 'w')" }, { signal: cancel.signal });
  mkdirSync(join(clai.cwd, "go"));
  await long;
  await guest.send("print('late' in os.listdir(), _ih[-2][:8])");
  expect(guest.printed.at(-1)).toBe("│ False os.mkdir");
});

test("an output over the limit is dropped and named, and the kernel goes on with its variables", async () => {
  const { cell, agent } = await atPrompt();
  expect(await cell("print('x' * 40_000_000, flush=True); after = 7")).toContain("An output was over 32 MB");
  expect(await agent("print('x' * 40_000_000)")).toContain("An output was over 32 MB");
  expect(await cell("after * 6")).toBe("42");
  const many =
    "from IPython.display import HTML, display\nfor _ in range(30): display(HTML('x' * 1_000_000))\nprint('last')";
  expect(await agent(many)).toMatch(/\[… 13 outputs left out …\]\nlast$/);
});
