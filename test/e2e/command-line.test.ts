import { expect, test } from "vitest";
import { call, modelServer, sandbox } from "../support/index.js";

async function scene(files = {}) {
  const box = sandbox(files);
  const server = await modelServer(() => "ok");
  return {
    box,
    server,
    run: (args: string[], stdin?: string) => box.run([...server.args(), ...args], { stdin }),
    prompts: () => server.requests.at(-1).messages.flatMap(({ role, text }) => (role === "user" ? text : [])),
  };
}

test.each([
  { args: ["-p", "--json", "hi"] },
  { args: ["hi", "-p", "--json"] },
  { args: ["--prompt", "--approve=edits", "--json", "hi"] },
  { args: ["--json", "-p", "--", "hi"] },
  { args: ["--json", "hi", "-p"] },
  { args: ["--json", "-p"], stdin: "hi\n" },
  { args: ["-p", "--approve", "edits", "--json"], stdin: "hi\n" },
])("-p need not be followed by its prompt: $args", async ({ args, stdin }) => {
  const { run, prompts } = await scene();
  expect(JSON.parse((await run(args, stdin)).stdout)).toMatchObject({ reply: "ok", problems: [] });
  expect(prompts()).toEqual(["hi"]);
});

test("-p -c goes on with the last session, even with a prompt that is a subcommand's name", async () => {
  const { run, prompts } = await scene();
  await run(["-p"], "one");
  await run(["-p", "-c", "plugins"]);
  await run(["-cp"], "three");
  expect(prompts()).toEqual(["one", "plugins", "three"]);
});

test("the only text after -p is the prompt, whatever it looks like", async () => {
  const { run, prompts } = await scene();
  expect(await run(["-p", "- a list"])).toMatchObject({ code: 0, stderr: "" });
  expect(prompts()).toEqual(["- a list"]);
  expect((await run(["-p", "--approve=bypass"])).stderr).toContain("put -p last");
  expect(prompts()).toEqual(["--approve=bypass"]);
  expect(await run(["-p", "two", "words"])).toMatchObject({ code: 2, stderr: expect.stringContaining("in quotes") });
});

test("a bare -p on a terminal asks for a prompt", async () => {
  const clai = sandbox().terminal(["-p"]);
  expect((await clai.exited).exitCode).toBe(2);
  expect(clai.text()).toContain("-p needs a prompt");
});

test.each([
  { args: [], notice: "Waiting up to 10 s for stdin" },
  { args: ["--stdin"], notice: "Waiting for stdin." },
])("a slow pipe is waited for, with a notice: $args", async ({ args, notice }) => {
  const { box, server, prompts } = await scene();
  const { child, output, done } = box.start([...server.args(), ...args, "-p", "why"], { stdin: "open" });
  await expect.poll(() => output.stderr).toContain(notice);
  child.stdin.end("late\n");
  expect((await done).code).toBe(0);
  expect(prompts()).toEqual(["why\n\n<stdin>\nlate\n</stdin>"]);
});

test("a silent pipe does not use up --timeout", async () => {
  const { run } = await scene();
  expect(await run(["--timeout", "7", "-p", "go"], "open")).toMatchObject({
    stdout: "ok\n",
    stderr: expect.stringContaining("goes on without it. To wait for it: --stdin"),
  });
});

test("clai doctor points to the flag, and other prompts still reach the model", async () => {
  const { run, server, prompts } = await scene();
  expect(await run(["doctor"])).toMatchObject({ code: 2, stderr: expect.stringContaining("clai --doctor") });
  expect(server.requests).toEqual([]);
  await run(["doctor", "this", "photo"]);
  expect(prompts()).toEqual(["doctor this photo"]);
  await run(["--", "doctor"]);
  expect(prompts()).toEqual(["doctor"]);
  expect(await run(["version"])).toMatchObject({ stdout: "ok\n", stderr: expect.stringContaining("clai --version") });
});

test.each([
  ["--dangerously-skip-permissions", "Try --approve <mode>."],
  ["--output-format=json", "Try --json or --json-stream."],
  ["--max-turns", "Try --max-steps <count>."],
])("another agent's flag %s is refused with the name of ours", async (flag, hint) => {
  expect(await sandbox().run([flag, "-p", "hi"])).toMatchObject({ code: 2, stderr: expect.stringContaining(hint) });
});

test("auto lifts a stored limit on steps and calls", async () => {
  const box = sandbox();
  const server = await modelServer([call("list_files"), call("glob", { pattern: "*" }), "done"]);
  await box.run(["set", "max_steps", "1"]);
  await box.run(["set", "max_tool_calls", "1"]);
  const lifted = await box.run([...server.args(), "--max-steps", "auto", "--max-tool-calls", "auto", "-p", "go"]);
  expect(lifted).toMatchObject({ code: 0, stdout: "done\n" });
  expect((await box.run(["--max-steps", "many", "-p", "go"])).stderr).toContain("a whole number above 0, or auto");
});

const flagged = (...flags: string[]) => `
  import { z } from "clai";
export const declaration = { flags: ${JSON.stringify(flags.map((flag, at) => ({ flag, field: `f${at}`, description: "" })))} };
  export function activate(host) {
    const fields = ${JSON.stringify(flags)}.map((_, at) => ["f" + at, z.unknown().optional()]);
    host.add({ instructions: "GIVEN " + Object.values(host.settings(z.object(Object.fromEntries(fields)))) });
  }`;

test("--optin turns plugins on, with their flags, and --no-warm turns warm off", async () => {
  const { box, run, server, prompts } = await scene({ "loud.js": flagged("--loud") });
  expect((await run(["--optin", "warm,./loud.js", "--loud", "-p", "hi"])).code).toBe(0);
  expect(server.requests[0].system).toContain("GIVEN true");
  expect(prompts().length).toBeGreaterThan(1);
  await box.run(["plugins", "enable", "warm"]);
  await run(["--no-warm", "-p", "hi"]);
  expect(prompts()).toEqual(["hi"]);
});

test("--attach looks for a kernel", async () => {
  const { run } = await scene();
  expect((await run(["--attach", "gone", "-p", "hi"])).stderr).toContain("No live kernel is named gone");
});

test("a user's plugin keeps --stdin, --optin, --attach and --no-warm", async () => {
  const mine = flagged("--stdin <a>", "--optin <b>", "--attach <c>", "--no-warm");
  const { run, server } = await scene({ "~/.config/clai/plugins/mine.js": mine });
  const given = await run(["--stdin", "a", "--optin", "b", "--attach", "c", "--no-warm", "-p", "hi"]);
  expect(given).toMatchObject({ code: 0, stderr: "" });
  expect(server.requests[0].system).toContain("GIVEN a,b,c,true");
});

test("an error and its hint read as sentences", async () => {
  const server = await modelServer([{ status: 401, body: { error: { message: "invalid x-api-key" } } }]);
  const said = async (...args) => (await sandbox().run([...server.args(), ...args, "-p", "hi"])).stderr;
  expect(await said()).toContain("invalid x-api-key. Check the key");
  expect(await said("--zzz")).toContain("unknown option '--zzz'. See clai --help.");
  expect(await said("--jsno")).toContain("?) See clai --help.");
  expect(await said("--allow", "npm test")).toContain('--allow cannot be "npm test": a rule is');
});
