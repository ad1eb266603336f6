import { readdirSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { CLAI, call, isAlive, modelServer, sandbox } from "../support/index.js";

const texts = ({ messages }) => messages.map(({ text }) => text);
function withDatabase(file, work) {
  const db = new Sqlite(file);
  try {
    return work(db);
  } finally {
    db.close();
  }
}

test("Tool call without a result ends the session: killed during the second of three calls", async () => {
  const commands = ["echo first", "echo $$ > pid; exec sleep 300", "echo third"];
  const calls = commands.map((command) => ({ name: "shell", input: { command }, id: "same" }));
  const [box, server] = [
    sandbox(),
    await modelServer([{ text: "running three", calls }, { calls: [calls[0]] }, "recovered"]),
  ];
  const run = box.start([...server.args("anthropic"), "--approve", "auto", "-p", "go"]);
  await expect.poll(() => box.exists("pid") && box.read("pid")).toMatch(/\d/);
  run.child.kill("SIGKILL");
  await expect.poll(() => isAlive(box.read("pid"))).toBe(false);
  expect((await box.run([...server.args("anthropic"), "--approve", "auto", "-c", "-p", "go on"])).stdout).toBe(
    "recovered\n",
  );
  const unknown = expect.stringContaining("outcome is unknown");
  expect(texts(server.requests[1])).toEqual([
    "go",
    "running three",
    expect.stringContaining("first"),
    unknown,
    unknown,
    "go on",
  ]);
});

test("One bad fragment poisons all later requests: split emoji, blank text, cut-off arguments", async () => {
  const cut = { name: "write_file", json: '{"path": "made", "content": "abc' };
  const [box, server] = [
    sandbox(),
    await modelServer([{ text: " \n", calls: [cut] }, { text: "split \ud83d" }, "  ", "fine"]),
  ];
  const turn = (...more) => box.run([...server.args("anthropic"), "--approve", "auto", ...more, "-p", "go"]);
  await turn();
  await turn("-c");
  expect((await turn("-c")).stdout).toBe("fine\n");
  expect(box.exists("made")).toBe(false);
  expect(server.requests[1].messages.at(-1).text).toContain("did not run");
});

test("Plugins break the system prompt or its cache: identical over turns, a reload and a resume", async () => {
  const [box, server] = [sandbox(), await modelServer(() => "ok")];
  for (const id of ["b", "a"])
    box.write(
      `~/.config/clai/plugins/${id}.ts`,
      `export default { instructions: "Rule ${id}.", tools: [{ name: "t_${id}", description: "", input: { type: "object" }, execute() {} }] };`,
    );
  const clai = await box.shell(server.args());
  clai.send("one");
  await clai.waitFor("\nok");
  clai.type("/plugins reload a\rtwo\x1b\r");
  await clai.waitFor("reloaded a");
  await clai.idle();
  clai.send("three");
  await clai.waitFor(/three\n\nok/);
  clai.send("/quit");
  await clai.exited;
  const again = await box.shell([...server.args(), "-c"]);
  const count = server.requests.length;
  again.send("four");
  await server.request(count);
  expect(new Set(server.requests.map(({ system, body }) => system + JSON.stringify(body.tools))).size).toBe(1);
  expect(server.requests[0].system).toContain("Rule a.\n\nRule b.");
});

test("Torn session record loses history: a bad record is skipped with a notice", async () => {
  const [box, server] = [sandbox(), await modelServer(["a1", "a2", "a3", "a4"])];
  await box.run([...server.args(), "-p", "q1"]);
  await box.run([...server.args(), "-c", "-p", "q2"]);
  withDatabase(`${box.data}/sessions.db`, (db) =>
    db.exec("UPDATE messages SET json = substr(json, 1, 20) WHERE id = 2"),
  );
  expect((await box.run([...server.args(), "-c", "-p", "q3"])).stderr).toContain("1 damaged record");
  await box.run([...server.args(), "-c", "-p", "q4"]);
  expect(texts(server.requests[3])).toEqual(["q1\n\nq2", "a2", "q3", "a3", "q4"]);
});

test("Torn session record loses history: a save that fails is shown, and destroys nothing", async () => {
  const [box, server] = [sandbox(), await modelServer(["a1", { text: "big ".repeat(200_000), chunk: 100_000 }, "a3"])];
  await box.run([...server.args(), "-p", "q1"]);
  // A file size limit fails writes as a full disk does.
  const limited = box.terminal(
    [
      "-c",
      'trap "" XFSZ; ulimit -f 300; "$@" >/dev/null',
      "sh",
      process.execPath,
      CLAI,
      ...server.args(),
      "-c",
      "-p",
      "q2",
    ],
    { command: "bash" },
  );
  expect((await limited.exited).exitCode).toBe(0);
  expect(limited.text()).toContain("could not be saved");
  await box.run([...server.args(), "-c", "-p", "q3"]);
  expect(texts(server.requests[2])).toEqual(["q1", "a1", expect.stringMatching(/^q2\n\n.*no reply.*\n\nq3$/)]);
});

test("Instances collide: eight first runs at once, and settings saved side by side", async () => {
  const [box, server] = [sandbox(), await modelServer(() => "ok")];
  const runs = await Promise.all([
    ...Array.from({ length: 8 }, (_, index) => box.run([...server.args(), "-p", `run ${index}`])),
    box.run(["set", "retries", "7"]),
    box.run(["set", "theme", "dark"]),
  ]);
  expect(runs.map(({ code, stderr }) => code + stderr)).toEqual(Array(10).fill("0"));
  expect(
    withDatabase(`${box.data}/sessions.db`, (db) => db.prepare("SELECT count(*) FROM messages").pluck().get()),
  ).toBe(16);
  expect((await box.run(["set"])).stdout).toMatch(/theme +dark[\s\S]*retries +7/);
});

test("Instances collide: a session that is open elsewhere is forked", async () => {
  const [box, server] = [sandbox(), await modelServer(() => "ok")];
  const first = await box.shell(server.args());
  first.send("original");
  await first.waitFor("\nok");
  expect((await box.run([...server.args(), "-c", "-p", "second window"])).stderr).toContain("is a fork");
  first.send("first window");
  expect(texts(await server.request(2))).toEqual(["original", "ok", "first window"]);
  expect(texts(server.requests[1])).toEqual(["original", "ok", "second window"]);
});

test("Instances collide: a corrupt database is set aside, a newer one is refused untouched, and WAL can be off", async () => {
  const [box, server] = [sandbox(), await modelServer(() => "ok")];
  const file = box.write(`${box.data}/sessions.db`, "this was never a database, but it is the user's".repeat(20));
  expect(await box.run([...server.args(), "--set", "wal=false", "-p", "hi"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("is corrupt"),
  });
  expect(box.read(`${box.data}/${readdirSync(box.data).find((name) => name.includes("corrupt"))}`)).toContain(
    "it is the user's",
  );
  expect(withDatabase(file, (db) => db.pragma("journal_mode", { simple: true }))).toBe("delete");
  withDatabase(file, (db) => db.pragma("user_version = 999"));
  const before = box.read(file, "latin1");
  expect((await box.run([...server.args(), "-c", "-p", "hi"])).stderr).toContain("Upgrade clai");
  expect(box.read(file, "latin1")).toBe(before);
});

test("a home that cannot be written gets a clear message, and the turn still runs", async () => {
  const [box, server] = [sandbox({ blocker: "" }), await modelServer(["ok"])];
  const result = await box.run([...server.args(), "-p", "hi"], { env: { HOME: box.path("blocker") } });
  expect(result).toMatchObject({
    code: 0,
    stdout: "ok\n",
    stderr: expect.stringMatching(/Cannot write .*settings\.db[\s\S]*Cannot write .*sessions\.db/),
  });
});

test("the picker searches, previews, deletes and resumes; /name, /fork and /export work", async () => {
  const [box, server] = [
    sandbox({ "elsewhere/file": "" }),
    await modelServer(["zebras have stripes", "plain", "far away", "forked"]),
  ];
  await box.run([...server.args(), "-p", "about animals"]);
  await box.run([...server.args(), "-p", "throwaway"]);
  await box.run([...server.args(), "-p", "other folder"], { cwd: box.path("elsewhere") });
  const clai = box.terminal([...server.args(), "--resume"]);
  expect(await clai.waitFor("about animals")).not.toContain("other folder");
  clai.press("ctrl+d");
  clai.send("y");
  await clai.waitFor((text) => text.includes("1/1") && !text.includes("throwaway"));
  clai.press("tab");
  await clai.waitFor("other folder");
  clai.type('"zebr');
  await clai.waitFor(/zebras have stripes[\s\S]*1\/1/);
  clai.press("enter");
  await clai.waitFor(/Resumed session[\s\S]*zebras have stripes/);
  clai.type("/name safari\r/fork\rgo on\r");
  await clai.waitFor("\nforked");
  await clai.idle();
  clai.type("/export out.md\r/resume safari\r");
  await clai.waitFor("Resumed session safari: 1 turn.");
  expect(box.read("out.md")).toMatch(/## User\n\nabout animals[\s\S]*forked\n$/);
});

test("a resume draws the last ten turns, and /new starts afresh", async () => {
  const [box, server] = [
    sandbox(),
    await modelServer((_request, index) => (index === 0 ? call("list_files") : `answer-${index}.`)),
  ];
  const clai = await box.shell(server.args());
  for (let turn = 1; turn <= 12; turn++) {
    clai.send(`question-${turn}.`);
    await clai.waitFor(`answer-${turn}.`);
    await clai.idle();
  }
  clai.type("/new\r/resume latest\r");
  const drawn = (await clai.waitFor(/Resumed[\s\S]*answer-12/)).split("Resumed")[1];
  expect([drawn.includes("question-2."), drawn.includes("question-3.")]).toEqual([false, true]);
  clai.type("/new\rfresh\r");
  expect(texts(await server.request(13))).toEqual(["fresh"]);
});

test.each(["/new", "/clear", "/fork"])("%s refuses words that it would drop", async (command) => {
  const { code, stderr } = await sandbox().run(["--model", "demo", "-p", `${command} fix the parser`]);
  expect(stderr).toContain("Write the command alone.");
  expect(code).not.toBe(0);
});
