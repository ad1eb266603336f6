import { expect, test } from "vitest";
import { call, isAlive, modelServer, sandbox } from "../../support/index.js";
import { config, ODD_SERVER, OWN_FILE, odd, pidsIn } from "./setup.ts";

const HEADLESS = ["--set", "mcp.wait_s=50", "--approve", "auto", "-p", "go"];

test("One MCP name or schema breaks everything: names are made safe, schemas are mended or dropped, and the good tool works", async () => {
  const named = (start: string) => (request: { tools: { name: string }[] }) =>
    call(request.tools.find(({ name }) => name.startsWith(start))?.name);
  const model = await modelServer([call("mcp__s__good"), named("mcp__s__files_read_"), "Done.", "Again."]);
  const box = sandbox({ [OWN_FILE]: config({ s: odd("odd") }) });
  const { code, stderr } = await box.run([...model.args("anthropic"), ...HEADLESS]);
  expect(code).toBe(0);
  expect(stderr).toContain("the tool scalar is left out");
  expect([1, 2].map((index) => model.requests[index].messages.at(-1).text)).toEqual([
    "good got {}",
    "files.read got {}",
  ]);
  expect(model.requests[0].tools.filter(({ name }: { name: string }) => name.startsWith("mcp__"))).toHaveLength(11);
  await box.run([...model.args("anthropic"), ...HEADLESS]);
  expect(model.requests[3].tools).toEqual(model.requests[0].tools);
});

test("Orphan processes: a server behind a launcher, deaf to TERM, ends when clai gets SIGTERM", async () => {
  const launcher = { command: "sh", args: ["-c", '"$0" "$1" stubborn; exit', process.execPath, ODD_SERVER] };
  const [box, model] = [sandbox({ [OWN_FILE]: config({ s: launcher }) }), await modelServer([call("mcp__s__hang")])];
  const { child, done } = box.start([...model.args(), ...HEADLESS]);
  await expect.poll(() => box.read("server.log")).toContain("tools/call hang");
  const pids = pidsIn(box.read("server.log"));
  expect(pids.map(isAlive)).toEqual([true]);
  child.kill("SIGTERM");
  await done;
  await expect.poll(() => pids.map(isAlive)).toEqual([false]);
});

test("Start-up blocks on MCP or stdin: a server that never answers holds up neither the editor nor a headless run", async () => {
  const [box, model] = [sandbox({ [OWN_FILE]: config({ slow: odd("silent") }) }), await modelServer(["One.", "Two."])];
  const clai = await box.shell([...model.args(), "--set", "mcp.start_timeout_s=600"]);
  clai.send("hello");
  await clai.waitFor("One.");
  await clai.waitFor("mcp: starting slow", { screen: true });

  const { code, stdout, stderr } = await box.run([...model.args(), "--set", "mcp.wait_s=0.2", "-p", "go"]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: "Two.\n" });
  expect(stderr).toMatch(/Waiting up to 0.2 s for MCP: slow.*Going on without MCP slow/s);
});

test("Project files run code or alter the environment untrusted: a project's MCP server waits for trust, which lapses on a change", async () => {
  const box = sandbox({ ".mcp.json": config({ s: odd() }), ".env": "DATABASE_URL=postgres://from-dotenv\n" });
  const model = await modelServer(["Untrusted.", call("mcp__s__env"), "Trusted.", "Lapsed."]);
  const run = () => box.run([...model.args(), ...HEADLESS]);
  expect((await run()).stderr).toContain("MCP server s");
  await box.run(["plugins", "list"]);
  await box.run(["trust", "--list"]);
  expect(box.exists("server.log")).toBe(false);

  await box.run(["trust"]);
  expect(box.exists("server.log")).toBe(false);
  await run();
  const env = JSON.parse(model.requests[2].messages.at(-1).text);
  expect([env.HOME, env.DATABASE_URL]).toEqual([box.home, undefined]);

  box.write(".mcp.json", config({ s: { ...odd(), env: { NODE_OPTIONS: "--no-warnings" } } }));
  expect((await run()).stderr).toContain("lapsed");
  expect(pidsIn(box.read("server.log"))).toHaveLength(1);
});

test("a server whose approval is revoked stops in an open session, with no question", async () => {
  const box = sandbox({ ".mcp.json": config({ s: odd() }) });
  await box.run(["trust"]);
  const clai = await box.shell((await modelServer(["Hello."])).args());
  clai.send("go");
  await clai.waitFor("Hello.");
  await box.run(["trust", "--revoke"]);
  await clai.waitFor("reloaded mcp");
  expect(pidsIn(box.read("server.log")).map(isAlive)).toEqual([false]);
});

test("--doctor names a missing program, and starts no server", async () => {
  const box = sandbox({ [OWN_FILE]: config({ s: odd(), gone: { command: "no-such-mcp-server" } }) });
  const { stdout } = await box.run([...(await modelServer(["OK."])).args(), "--doctor"]);
  expect(stdout).toContain("Install no-such-mcp-server");
  expect(box.exists("server.log")).toBe(false);
});
