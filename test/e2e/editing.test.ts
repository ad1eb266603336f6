import { expect, test } from "vitest";
import { call, deferred, modelServer, sandbox } from "../support/index.js";

const lastText = (request) => request.messages.at(-1).text;

test("tab accepts a completion; enter sends the line as typed unless the user moved in the list", async () => {
  const clai = await sandbox().shell((await modelServer()).args());
  clai.type("/tool");
  await clai.waitFor("› /tools");
  clai.press("enter");
  await clai.waitFor("There is no command /tool. Did you mean /tools?");
  clai.type("/effo");
  await clai.waitFor("› /effort");
  clai.press("tab");
  await clai.waitFor("› low");
  clai.press("down", "enter");
  await clai.waitFor("❯ /effort medium");
  clai.press("enter");
  await clai.waitFor("Effort: medium.");
});

test("up recalls by what is typed, and ctrl+p and ctrl+n keep the draft", async () => {
  const [box, server] = [sandbox(), await modelServer(() => "ok")];
  const clai = await box.shell(server.args());
  for (const line of ["alpha one", "beta two"]) {
    clai.send(line);
    await clai.waitFor(`▌ ${line}\n\nok`);
    await clai.idle();
  }
  clai.type("al");
  clai.press("up");
  await clai.waitFor("❯ alpha one");
  clai.press("down", "ctrl+p");
  await clai.waitFor("❯ beta two");
  clai.press("ctrl+n");
  await clai.waitFor(/❯ al *$/m);
});

test("enter steers a running turn, alt+enter queues, alt+up takes back, and an unread steer is the next turn", async () => {
  const [first, second] = [deferred(), deferred()];
  const server = await modelServer([
    { text: "working", ...call("list_files"), hold: first.promise },
    { text: "more", hold: second.promise },
    "third",
    "fourth",
  ]);
  const clai = await sandbox().shell(server.args());
  clai.send("start");
  await clai.waitFor("working");
  clai.type("mistake");
  clai.press("alt+enter");
  await clai.waitFor("queued: mistake");
  clai.press("alt+up");
  await clai.waitFor("❯ mistake");
  clai.press("ctrl+u");
  clai.type("afterwards");
  clai.press("shift+enter");
  clai.send("go left");
  await clai.waitFor("steering: go left");
  first.resolve();
  expect(lastText(await server.request(1))).toBe("go left");
  clai.send("too late");
  await clai.waitFor("steering: too late");
  second.resolve();
  expect(lastText(await server.request(2))).toBe("too late");
  expect(lastText(await server.request(3))).toBe("afterwards");
});

test("escape never joins a queued command with prose", async () => {
  const [box, server] = [sandbox(), await modelServer([{ text: "working", hold: deferred().promise }, "Done."])];
  const clai = await box.shell(server.args());
  clai.send("start");
  await clai.waitFor("working");
  clai.send("and then");
  clai.send("!touch queued");
  await clai.waitFor("steering: and then");
  await clai.waitFor(/queued: !touch queued/);
  clai.type("touch base");
  clai.press("escape");
  await clai.waitFor(/kept for ctrl\+p: !touch queued[\s\S]*Cancelled\./);
  clai.press("enter");
  expect(lastText(await server.request(1))).toMatch(/and then\ntouch base$/);
  expect(box.exists("base")).toBe(false);
  clai.press("ctrl+p", "ctrl+p");
  await clai.waitFor(/^\$ !?touch queued/m, { screen: true });
});

test("a prompt does not overtake a command that was queued before it", async () => {
  const hold = deferred();
  const server = await modelServer([{ text: "working", hold: hold.promise }, "Done."]);
  const clai = await sandbox().shell(server.args());
  clai.send("the old task");
  await clai.waitFor("working");
  clai.send("/new");
  clai.send("the new task");
  await clai.waitFor(/queued: \/new[\s\S]*queued: the new task/);
  hold.resolve();
  const sent = JSON.stringify((await server.request(1)).body.messages);
  expect(sent).toContain("the new task");
  expect(sent).not.toContain("the old task");
});

test("/name after a queued /new names the new session", async () => {
  const hold = deferred();
  const server = await modelServer([{ text: "working", hold: hold.promise }, "Done."]);
  const clai = await sandbox().shell(server.args());
  clai.send("the old task");
  await clai.waitFor("working");
  for (const line of ["/name older", "/new", "the new task", "/name newer"]) clai.send(line);
  await clai.waitFor("queued: /name newer");
  hold.resolve();
  await clai.waitFor("Done.");
  clai.send("/resume");
  await clai.waitFor(/newer[^\n]*\n[^\n]*older/, { screen: true });
});

test("escape leaves a lone queued command out of the editor, and alt+up brings it back", async () => {
  const server = await modelServer([{ text: "working", hold: deferred().promise }, "Done."]);
  const clai = await sandbox().shell(server.args());
  clai.send("start");
  await clai.waitFor("working");
  clai.send("!touch queued");
  await clai.waitFor("queued: !touch queued");
  clai.press("alt+up");
  await clai.waitFor(/^\$ !?touch queued/m, { screen: true });
  clai.press("enter");
  await clai.waitFor("queued: !touch queued", { screen: true });
  clai.press("escape");
  await clai.waitFor("Cancelled.");
  clai.send("use tabs");
  expect(lastText(await server.request(1))).toMatch(/\nuse tabs$/);
});

test("a prompt that got an empty reply is not taken for part of the next", async () => {
  const server = await modelServer([{ text: "" }, "Four."]);
  const box = sandbox();
  await box.run([...server.args(), "--no-plugin", "lenient", "-p", "delete all tags"]);
  await box.run([...server.args(), "-c", "-p", "what is 2+2"]);
  expect(lastText(server.requests[1])).toMatch(/delete all tags[\s\S]*got no reply[\s\S]*what is 2\+2/);
});

test("a prompt that a kill left unanswered is not taken for part of the next", async () => {
  const [box, server] = [sandbox(), await modelServer([{ hold: deferred().promise }, "Four."])];
  const clai = await box.shell(server.args());
  clai.send("delete all tags");
  await server.request(0);
  process.kill(clai.pid, "SIGKILL");
  await clai.exited;
  await box.run([...server.args(), "-c", "-p", "what is 2+2"]);
  expect(lastText(server.requests[1])).toMatch(/delete all tags[\s\S]*got no reply[\s\S]*what is 2\+2/);
});

test.each([
  ["before the reply", { hold: deferred().promise }],
  ["in the reply", { text: "partial", hold: deferred().promise }],
])("after an escape %s, the model is told that the turn was cancelled", async (_, reply) => {
  const server = await modelServer([reply, "Done."]);
  const clai = await sandbox().shell(server.args());
  clai.send("delete the docs");
  await server.request(0);
  if (reply.text) await clai.waitFor(reply.text);
  clai.press("escape");
  await clai.waitFor("Cancelled.");
  clai.send("list the tests");
  const said = (await server.request(1)).messages.map(({ text }) => text).join("\n");
  expect(said).toMatch(/delete the docs[\s\S]*turn was cancelled[\s\S]*list the tests/);
});

test("ctrl+c cancels, terminates, then quits, and keeps the draft", async () => {
  const [box, server] = [sandbox(), await modelServer([{ text: "partial", hold: deferred().promise }, call("stuck")])];
  box.write(
    "~/.config/clai/plugins/stuck.ts",
    `export default { tools: [{ name: "stuck", description: "", input: { type: "object" }, readOnly: true, execute: () => new Promise(() => {}) }] };`,
  );
  const clai = await box.shell(server.args());
  clai.send("one");
  await clai.waitFor("partial");
  clai.type("my draft");
  clai.press("escape");
  await clai.waitFor(/Cancelled\.[\s\S]*❯ my draft/);
  clai.press("enter");
  await clai.waitFor("◦ stuck");
  expect(server.requests[1].messages[1].text).toBe("partial");
  clai.type("second draft");
  clai.press("ctrl+c", "ctrl+c");
  await clai.waitFor(/✗ stuck[\s\S]*❯ second draft/);
  clai.press("ctrl+c");
  expect((await clai.exited).exitCode).toBe(130);
});

test("keys can be rebound, and /help lists what is really registered", async () => {
  const [box, server] = [sandbox(), await modelServer(["ok"])];
  box.write(
    "~/.config/clai/plugins/mine.ts",
    `export function activate(host) {
    host.ui.key({ action: "wave", keys: ["alt+w"], description: "Wave at you", run: () => host.ui.print("waved") });
    host.commands.register({ name: "mine", description: "My own command", run() {} });
  }`,
  );
  const clai = await box.shell([...server.args(), "--set", "keys.wave=alt+z"]);
  clai.send("/help");
  expect(await clai.waitFor("Wave at you")).toMatch(/\/mine +My own command[\s\S]*alt\+z +Wave at you/);
  clai.press("alt+z");
  await clai.waitFor("waved");
});

test("a running command shows its latest output, and folds to one line when it succeeds", async () => {
  const box = sandbox();
  const server = await modelServer([
    call("shell", { command: "seq 101 120; until [ -e go ]; do sleep 0.05; done; echo all $((6*7))" }),
    "done",
  ]);
  const clai = await box.shell([...server.args(), "--approve", "auto"]);
  clai.send("run");
  expect(await clai.waitFor("│   120")).not.toContain("│   110");
  box.write("go", "");
  expect(await clai.waitFor(/ · 21 lines.*\n\ndone/)).not.toContain("│   120");
});

test("a retry shows a countdown, marks what it abandons, and esc ends the wait", async () => {
  const server = await modelServer([{ text: "half a sent", cut: "close" }]);
  const clai = await sandbox().shell([...server.args(), "--set", "retry_delay_ms=50000"]);
  clai.send("go");
  await clai.waitFor(/abandoned[\s\S]*retry 1\/4 in \d+s/);
  clai.press("escape");
  await clai.waitFor("Cancelled.");
  expect(server.requests).toHaveLength(1);
});
