import { mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { call, deferred, modelServer, sandbox } from "../../support/index.js";

const write = (path: string) => call("write_file", { path, content: "new\n" });
const bellsIn = (raw: string) => raw.replace(/\x1b\][^\x07\x1b]*\x07/g, "").split("\x07").length - 1;
const TAKES_KEYS = /Allow \w+\? ❯/;

async function waiting(script: unknown[], args: string[] = []) {
  const [box, server] = [sandbox(), await modelServer([...script, "All done."])];
  const clai = await box.shell([...server.args(), ...args]);
  clai.send("go");
  await clai.waitFor(TAKES_KEYS, { screen: true });
  return { box, server, clai };
}

test("typing under way joins the draft, and a lone y then approves", async () => {
  const reply = deferred();
  const [box, server] = [sandbox(), await modelServer([{ ...write("a"), hold: reply.promise }, "All done."])];
  const clai = await box.shell(server.args());
  clai.send("go");
  await server.request(0);
  clai.type("keep ");
  const typing = setInterval(() => clai.type("y"), 20);
  reply.resolve();
  await clai.waitFor("Allow write_file?").finally(() => clearInterval(typing));
  clai.type("y\ra\r");
  await clai.waitFor(TAKES_KEYS, { screen: true });
  clai.send("yes and more");
  await clai.waitFor("That is no answer");
  expect(box.exists("a")).toBe(false);

  clai.type("y");
  await clai.waitFor("All done.");
  await clai.idle();
  expect(box.read("a")).toBe("new\n");
  expect(clai.screen()).toMatch(/❯ keep y+a\n +yes and more ?\n─+\n● ask/);
});

test("cycling never approves a waiting question, /approve does, and ctrl+g refuses", async () => {
  const { box, server, clai } = await waiting([write("a"), call("shell", { command: "touch b" })]);
  clai.press("shift+tab", "shift+tab");
  await clai.waitFor(/Approvals: auto[\s\S]*still needs your answer/);
  clai.press("ctrl+g");
  await clai.waitFor("Approvals: edits");
  expect(clai.screen()).toMatch(TAKES_KEYS);
  expect(box.exists("a")).toBe(false);

  clai.send("/approve edits");
  await clai.waitFor(/Allow shell\? ❯/, { screen: true });
  expect(box.exists("a")).toBe(true);
  clai.press("ctrl+g", "ctrl+g");
  await clai.waitFor(/^● read_only/m, { screen: true });
  expect(JSON.stringify(server.requests[2].messages)).toContain("read_only, so shell is refused");
  expect(box.exists("b")).toBe(false);
});

test.each([
  [[], true],
  [["--no-bell"], false],
])("a waiting question shows itself again under later output, and with %j the bell is %s", async (flags, rings) => {
  const { clai } = await waiting(
    [call("shell", { command: "touch b" })],
    [...flags, "--set", "approvals.remind_s=3.5"],
  );
  clai.send("/rules");
  await clai.waitFor(/\$ touch b[\s\S]*\$ touch b/);
  await expect.poll(() => bellsIn(clai.raw) > 0, { timeout: 20_000 }).toBe(rings);
});

test("a reminder with no output in between rings, and leaves one copy of the command", async () => {
  const { clai } = await waiting([call("shell", { command: "touch b" })], ["--set", "approvals.remind_s=3.5"]);
  await expect.poll(() => bellsIn(clai.raw), { timeout: 20_000 }).toBe(2);
  expect(clai.raw.match(/\$ touch b/g)).toHaveLength(1);
});

test("a link that leaves the roots shows its real path, and the user can grant the target", async () => {
  const [box, server] = [sandbox(), await modelServer([write("link/new/a"), write("link/new/a"), "All done."])];
  mkdirSync(box.path("~/sibling"));
  symlinkSync(box.path("~/sibling"), box.path("link"));
  const clai = await box.shell(server.args(), { cols: 200 });
  clai.send("go");
  await clai.waitFor(`link/new/a is really ${box.home}/sibling/new/a`);
  await clai.answer("n");
  expect((await server.request(1)).messages.at(-1).text).toContain("outside the open folders");
  await clai.waitFor("✗ write_file");
  await clai.answer("y");
  await clai.waitFor(`Create ${box.home}/sibling/new/a`);
  expect(box.exists("~/sibling/new")).toBe(false);
  await clai.answer("y");
  await clai.waitFor("All done.");
  expect(box.read("~/sibling/new/a")).toBe("new\n");
});

test("with no terminal, what no rule covers is refused, and the run exits 3", async () => {
  const commands = ["touch a && ls", "touch a; mkdir b"].map((command) => call("shell", { command }));
  const [box, server] = [sandbox(), await modelServer([...commands, "All done."])];
  const { code, stderr } = await box.run([...server.args(), "--allow", "exec(touch *)", "-p", "go"]);
  expect([code, box.exists("a"), box.exists("b")]).toEqual([3, true, false]);
  expect(stderr).toContain("--approve auto or --allow 'exec(mkdir b)'");
});

test("no change of mode is lost when several arrive together", async () => {
  const clai = await sandbox().shell((await modelServer()).args());
  clai.type("/approve auto\r/approve plan\r/approve bypass\r");
  await clai.waitFor(/^● bypass/m, { screen: true });
  clai.press("ctrl+g", "ctrl+g");
  await clai.waitFor(/^● edits/m, { screen: true });
  expect(clai.raw).not.toContain("no gate");
});
