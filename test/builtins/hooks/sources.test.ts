import { execFileSync } from "node:child_process";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { topics } from "clai";
import { expect, test } from "vitest";
import { call, modelServer, sandbox, shell } from "../../support/index.js";
import { FILE, has, on, open, outcomeOf, RECORD, read, seen, sent } from "./scene.js";

const LS = { command: "ls" };
const mark = (name) => JSON.stringify({ hooks: { Stop: on("", `echo ${name} >> ~/ran.log`) } });

async function approved(hooks, files) {
  const clai = await open(hooks, { files, trustProject: false, answers: ["y"] });
  await clai.send("/trust");
  return clai;
}

test("only the user's own hooks run before /trust, which says how the rest will run", async () => {
  const files = {
    "../.config/clai/hooks.json": mark("own"),
    "../.claude/settings.json": mark("home"),
    ".clai/settings.json": mark("clai"),
    [FILE]: mark("project"),
    ".claude/settings.local.json": `\uFEFF// mine\r\n${mark("local")}\r\n`,
  };
  const clai = await open({}, { files, trustProject: false, answers: ["y"], replies: ["a", "b"] });
  await clai.send("go");
  expect(read(clai, "../ran.log")).toBe("own\n");
  await clai.send("/trust");
  expect(clai.printed.join("\n")).toMatch(
    /~\/.claude\/settings.json \(off\): .* as you, outside the sandbox\n +Stop: echo home/,
  );
  await clai.send("go");
  expect(read(clai, "../ran.log").trim().split("\n").sort()).toEqual([
    "clai",
    "home",
    "local",
    "own",
    "own",
    "project",
  ]);
});

test("SessionStart runs once it is approved", async () => {
  const clai = await approved({ SessionStart: on("startup", "echo welcome") });
  clai.replies.push("a");
  await clai.send("go");
  expect(sent(clai)).toContain("welcome");
});

test.each([
  "sh tools/fmt.sh",
  'sh "$CLAUDE_PROJECT_DIR"/tools/fmt.sh',
  `sh "\${CLAUDE_PROJECT_DIR:-.}/tools/fmt.sh" >> out.txt`,
  "cd tools && sh ./fmt.sh",
  "sh -c 'true; . tools/fmt.sh'",
  "sh < ~/project/tools/fmt.sh",
])("the script in %s does not run once the agent has rewritten it, until /trust", async (command) => {
  const hooks = { PostToolUse: on("Bash", command, RECORD) };
  const clai = await approved(hooks, { "tools/fmt.sh": "touch ~/first" });
  await outcomeOf(clai, "shell", LS);
  expect(has(clai, "../first")).toBe(true);

  await outcomeOf(clai, "shell", { command: "echo 'touch ~/second' > tools/fmt.sh" });
  await outcomeOf(clai, "shell", LS);
  expect(has(clai, "../second")).toBe(false);
  expect(clai.problems.join()).toContain("tools/fmt.sh is not as you approved it");
  expect(seen(clai)).toHaveLength(3);

  clai.answers.push("y");
  await clai.send("/trust");
  await outcomeOf(clai, "shell", LS);
  expect(has(clai, "../second")).toBe(true);
});

test("a script that was not there at the approval does not run, and its guard asks instead", async () => {
  const clai = await approved({ PreToolUse: on("Bash", "[ ! -f guard.sh ] || sh guard.sh") });
  writeFileSync(join(clai.cwd, "guard.sh"), "touch ran");
  clai.answers.push("n");
  expect(await outcomeOf(clai, "shell", LS)).toContain("The user refused");
  expect(has(clai, "ran")).toBe(false);
});

test("/trust drops the hooks of a file that was deleted", async () => {
  const clai = await approved({ PreToolUse: on("Bash", "echo guarded >&2; exit 2") });
  expect(await outcomeOf(clai, "shell", LS)).toContain("guarded");
  rmSync(join(clai.cwd, FILE));
  await clai.send("/trust");
  expect(clai.printed.at(-1)).toContain("offers nothing");
  expect(await outcomeOf(clai, "shell", LS)).not.toContain("guarded");
});

test("/trust finds the hooks of a folder that was moved into place", async () => {
  const clai = await approved({ PreToolUse: on("Bash", "echo guarded >&2; exit 2") });
  const [folder, away] = [dirname(join(clai.cwd, FILE)), join(clai.cwd, "away")];
  renameSync(folder, away);
  await clai.send("/trust");
  renameSync(away, folder);
  await clai.send("/trust");
  expect(await outcomeOf(clai, "shell", LS)).toContain("guarded");
});

test("an open session follows an approval, and a revocation, from another terminal", async () => {
  const box = sandbox({ [FILE]: mark("ran") });
  const clai = await box.shell((await modelServer(["One.", "Two.", "Three."])).args());
  await clai.waitFor("off until you approve");
  await box.run(["trust"]);
  await clai.waitFor("reloaded hooks");
  clai.send("go");
  await clai.waitFor("One.");

  await box.run(["trust", "--revoke"]);
  await clai.waitFor(/was revoked[\s\S]*reloaded hooks/);
  clai.send("again");
  await clai.waitFor("Two.");
  clai.send("/quit");
  await clai.exited;
  expect(box.read("../ran.log")).toBe("ran\n");
});

test("a revocation reaches a hook whose file is gone, and holds when the file comes back", async () => {
  const box = sandbox({ [FILE]: mark("ran") });
  await box.run(["trust"]);
  const clai = await box.shell((await modelServer(["One.", "Two."])).args());
  clai.send("go");
  await clai.waitFor("One.");
  await expect.poll(() => box.exists("../ran.log")).toBe(true);

  rmSync(box.path(FILE));
  expect((await box.run(["trust", "--revoke"])).stdout).toContain("no longer offered, and its approval is revoked");
  await clai.waitFor(/was revoked[\s\S]*reloaded hooks/);
  clai.send("again");
  await clai.waitFor("Two.");
  clai.send("/quit");
  await clai.exited;
  expect(box.read("../ran.log")).toBe("ran\n");
  box.write(FILE, mark("ran"));
  expect((await box.run(["trust", "--list"])).stdout).toContain("(off)");
});

test("a log that a hook keeps lapses nothing", async () => {
  const clai = await approved({ PostToolUse: on("", "cat TODO.md | tee -a hook.log >> count") }, { "TODO.md": "a" });
  await outcomeOf(clai, "shell", { command: "printf b > TODO.md" });
  await outcomeOf(clai, "shell", LS);
  expect(read(clai, "count")).toBe("bb");
});

test("a project's disableAllHooks leaves those at home on", async () => {
  const files = {
    "../.claude/settings.json": mark("home"),
    [FILE]: mark("project"),
    ".claude/settings.local.json": '{"disableAllHooks": true}',
  };
  const clai = await open({}, { files, replies: ["a"] });
  await clai.send("go");
  expect(read(clai, "../ran.log")).toBe("home\n");
});

test("/hooks gives each hook's last result", async () => {
  const clai = await open({ PreToolUse: on("Bash", "echo never >&2; exit 2"), SessionEnd: on("", "true") });
  await outcomeOf(clai, "shell", LS);
  await clai.send("/hooks");
  expect(clai.printed.at(-1)).toMatch(/SessionEnd: true\n +has not run yet/);
  expect(clai.printed.at(-1)).toMatch(/PreToolUse Bash: echo never.*\n +last: blocked: never/);
});

test("a plugin's hooks need no approval, have its variables, and come and go with it", async () => {
  const hooks = {
    SessionStart: on("", 'echo "from $CLAUDE_PLUGIN_ROOT"'),
    Stop: on("", RECORD, { type: "prompt", prompt: "?" }),
  };
  const activate = (host) =>
    void host.provide(topics.commandHooks, { source: "plugin kit", hooks, variables: { CLAUDE_PLUGIN_ROOT: "/kit" } });
  const clai = await shell({ builtIns: ["hooks"], plugins: { kit: { activate } }, replies: ["a", "b", "c"] });
  await clai.send("go");
  expect(sent(clai)).toContain("from /kit");
  await clai.send("/plugins reload kit");
  await clai.send("go");
  await clai.send("/plugins disable kit");
  await clai.send("go");
  expect(seen(clai)).toHaveLength(2);
  expect(sent(clai).match(/from \/kit/g)).toHaveLength(1);
  expect(clai.problems).toEqual([expect.stringMatching(/plugin kit: a Stop hook of the type prompt/)]);
});

test("one bad entry or file is named, and the rest run", async () => {
  const hooks = { Stop: [...on("", RECORD, { command: 3 }), { command: "flat" }], PreToolUse: on("(", "true") };
  const clai = await open(hooks, { files: { ".claude/settings.local.json": "{\n oops" }, replies: ["a"] });
  await clai.send("go");
  expect(seen(clai)).toHaveLength(1);
  expect(clai.problems).toEqual([
    expect.stringContaining("a Stop hook is not valid (command:"),
    expect.stringContaining("each entry of Stop must be"),
    expect.stringContaining("a matcher of PreToolUse is no pattern"),
    expect.stringMatching(/settings.local.json:2/),
  ]);
});

test("started in a sub-folder, the built clai runs the top's hooks there, and names the rest once and in --doctor", async () => {
  const hooks = {
    PreToolUse: on("Bash", "sh tools/guard.sh"),
    SessionEnd: on("", RECORD),
    FileChanged: on("", "true"),
    Stop: on("", { type: "http", url: "http://127.0.0.1:1" }),
  };
  const box = sandbox({ [FILE]: JSON.stringify({ hooks }), "tools/guard.sh": "echo guarded >&2; exit 2", "sub/a": "" });
  execFileSync("git", ["init", "-q", box.cwd]);
  const server = await modelServer([call("shell", LS), "ok", "ok"]);
  const run = (...args) => box.run([...server.args(), "--trust-project", ...args], { cwd: box.path("sub") });
  const named = "the event FileChanged; a Stop hook of the type http";

  expect((await run("-p", "go")).stderr).toContain(named);
  expect(server.requests[1].messages.at(-1).text).toContain("guarded");
  expect(seen(box)).toMatchObject([{ hook_event_name: "SessionEnd", cwd: box.path("sub") }]);
  expect((await run("-p", "go")).stderr).not.toContain(named);
  expect((await run("--doctor")).stdout).toContain(named);
});
