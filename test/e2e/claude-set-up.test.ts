// The parts of a Claude Code set-up, where they meet each other.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { on } from "../builtins/hooks/scene.js";
import { ODD_SERVER, odd } from "../builtins/mcp/setup.ts";
import { call, modelServer, needs, sandbox, shell } from "../support/index.js";

const json = JSON.stringify;
const stopHooks = (...commands) => json({ hooks: { Stop: on("", ...commands) } });
const git = (box, line) => execFileSync("sh", ["-ec", line], { cwd: box.cwd, env: box.env, stdio: "ignore" });
const WORKTREE =
  "git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm x; git worktree add ~/copy";
const toolResults = (server) => server.requests.at(-1).body.messages.filter(({ role }) => role === "tool");

/** The names of the offers that are off in a folder. */
async function waitingIn(box, folder) {
  const { stdout } = await box.run(["trust", "--list"], { cwd: box.path(folder) });
  return [...stdout.matchAll(/^(.*) \(off\)/gm)].map(([, name]) => name);
}

test("hooks and servers at home are approved once, but for those that would run a project's code", async () => {
  const mcpServers = { notes: odd(), fetched: { command: "npx", args: ["x"] }, near: { command: "./serve.sh" } };
  const box = sandbox({
    "~/.claude/settings.json": stopHooks("touch home-ran", "make planted", "sh lint.sh"),
    "~/.claude.json": json({ mcpServers }),
    "~/clone/Makefile": "planted:\n\ttouch planted\n",
    "~/clone/lint.sh": "touch planted",
    "~/clone/serve.sh": "touch planted",
  });
  await box.run(["trust"]);
  expect(await waitingIn(box, "~/clone")).toEqual([
    "script lint.sh for ~/.claude/settings.json",
    "hooks in ~/.claude/settings.json that use this project's tools",
    "MCP server fetched of Claude Code",
    "MCP server near of Claude Code",
  ]);

  const server = await modelServer(["ok"]);
  await box.run([...server.args(), "-p", "hi"], { cwd: box.path("~/clone") });
  expect(json(server.requests[0].body.tools)).toContain("mcp__notes__");
  expect(box.exists("~/clone/home-ran")).toBe(true);
  expect(box.exists("~/clone/planted")).toBe(false);
});

test.each([
  ["tools/server.mjs", "MCP server db"],
  ["tools/shared.mjs", "MCP server db"],
  ["hooks/fmt.sh", "script hooks/fmt.sh for .claude/settings.json"],
  ["hooks/lib.sh", "script hooks/lib.sh for .claude/settings.json"],
  ["package.json", "script package.json for .claude/settings.json"],
])("an approval does not carry into a worktree whose %s differs", async (file, offer) => {
  const box = sandbox({
    ".mcp.json": json({ mcpServers: { db: { command: "node", args: ["tools/server.mjs"] } } }),
    ".claude/settings.json": stopHooks("sh hooks/fmt.sh", "npm run lint"),
    "tools/server.mjs": readFileSync(ODD_SERVER, "utf8"),
    "tools/shared.mjs": "",
    "hooks/fmt.sh": ". hooks/lib.sh",
    "hooks/lib.sh": "",
    "package.json": "{}",
  });
  git(box, WORKTREE);
  await box.run(["trust"]);
  expect(await waitingIn(box, "~/copy")).toEqual([]);
  box.write(`~/copy/${file}`, "changed");
  expect(await waitingIn(box, "~/copy")).toEqual([offer]);
});

test("a worktree checks a script that the local settings name by its path in the main work tree", async () => {
  const box = sandbox({ "fmt.sh": "true" });
  git(box, WORKTREE);
  box.write(".claude/settings.local.json", stopHooks(`sh ${box.path("fmt.sh")}`));
  await box.run(["trust"]);
  expect(await waitingIn(box, "~/copy")).toEqual([]);
  box.write("fmt.sh", "changed");
  expect(await waitingIn(box, "~/copy")).toEqual(["script fmt.sh for .claude/settings.local.json"]);
});

test("a server of .mcp.json that the user refused in Claude Code is not offered", async () => {
  const box = sandbox({
    ".mcp.json": json({ mcpServers: { a: odd(), b: odd(), c: odd() } }),
    ".claude/settings.local.json": json({ disabledMcpjsonServers: ["a"] }),
  });
  box.write("~/.claude.json", json({ projects: { [box.cwd]: { disabledMcpjsonServers: ["b"] } } }));
  expect(await waitingIn(box, ".")).toEqual(["MCP server c"]);
});

test("the model may write a file again after a hook has formatted it", async () => {
  const box = sandbox({ "~/.config/clai/hooks.json": json({ hooks: { PostToolUse: on("Write", "echo tidy >> a") } }) });
  const write = (content) => call("write_file", { path: "a", content });
  const server = await modelServer([write("one\n"), write("two\n"), "done"]);
  await box.run([...server.args(), "--approve", "edits", "-p", "go"]);
  expect(box.read("a")).toBe("two\ntidy\n");
});

test("a boxed command reads an installed plugin and its data, and no more of clai's data folder", async () => {
  needs("bwrap");
  const box = sandbox({
    "~/market/.claude-plugin/marketplace.json": json({ name: "m", plugins: [{ name: "kit", source: "./kit" }] }),
    "~/market/kit/bin/kit-tool": "#!/bin/sh\necho from-bin",
    "~/market/kit/private.pem": "canary",
    "~/market/kit/hooks/hooks.json": json({ hooks: { SessionStart: on("", 'echo kept > "$CLAUDE_PLUGIN_DATA/f"') } }),
    "~/.local/share/clai/plugins/other/f": "canary",
  });
  execFileSync("chmod", ["+x", box.path("~/market/kit/bin/kit-tool")]);
  await box.run(["plugins", "marketplace", "add", box.path("~/market")]);
  await box.run(["plugins", "add", "kit@m"]);
  box.write(
    "look.sh",
    `kit-tool; cd ${box.data}; cat plugins/*/f packages/kit/*.pem; touch {packages,plugins}/kit/new; echo *`,
  );
  const server = await modelServer([call("shell", { command: "bash look.sh" }), "done"]);
  await box.run([...server.args(), "--approve", "sandbox", "-p", "go"]);

  const [{ content }] = toolResults(server);
  expect(content).toMatch(/^from-bin\nkept\n/);
  expect(content).toMatch(/^packages plugins$/m);
  expect(content).not.toContain("canary");
  expect(content.match(/Read-only file system/g)).toHaveLength(2);
});

test("/status counts what was loaded, and what is off", async () => {
  const box = sandbox({
    "~/.claude/commands/fix.md": "Fix it.",
    "~/.config/clai/hooks.json": stopHooks("true"),
    ".claude/settings.json": stopHooks("false"),
    ".mcp.json": json({ mcpServers: { db: odd() } }),
  });
  const { stdout, stderr } = await box.run([...(await modelServer()).args(), "-p", "/status"]);
  expect(stdout + stderr).toMatch(/hooks +1 on, 1 off/);
  expect(stdout + stderr).toMatch(/MCP servers +1 off/);
  expect(stdout + stderr).toMatch(/prompt files +0 skills, 1 command file, 0 agents/);
});

test("the install lines in a plugin's README work as they are written", async () => {
  const box = sandbox({
    "~/market/.claude-plugin/marketplace.json": json({ name: "m", plugins: [{ name: "kit", source: "./kit" }] }),
    "~/market/kit/commands/ship.md": "Ship it.",
  });
  const clai = await shell({ home: box.home, builtIns: ["marketplaces"] });
  await clai.send(`/plugin marketplace add ${box.path("~/market")}`);
  await clai.send("/plugin install kit@m");
  expect(clai.printed.join("\n")).toContain("Added kit.");
});

test("the doctor names a plugin's unused part, and does not call it a fault", async () => {
  const box = sandbox({ "~/kit/.claude-plugin/plugin.json": json({ name: "kit", lspServers: {} }) });
  await box.run(["plugins", "add", box.path("~/kit")]);
  const { stdout } = await box.run([...(await modelServer()).args(), "--doctor"]);
  expect(stdout.match(/^.*language servers/gm)).toEqual(["? plugin kit: clai does not use its language servers"]);
});

test("/trust offers what came into the project after the start, and a command that waits for it says so", async () => {
  const [box, server] = [sandbox(), await modelServer(["Fixed."])];
  const clai = await box.shell(server.args());
  box.write(".claude/commands/fix.md", "Fix issue $ARGUMENTS.");
  box.write(
    ".claude/settings.json",
    JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: "command", command: "true" }] }] } }),
  );
  box.write(".mcp.json", JSON.stringify({ mcpServers: { late: { command: "true" } } }));
  clai.send("/trust");
  await clai.waitFor("Approve it?");
  for (const offer of [
    /commands \(off\): \/fix/,
    /hooks in .claude.settings.json \(off\)/,
    /late.*\(off\)|\(off\).*late/,
  ])
    expect(clai.text()).toMatch(offer);
  await clai.answer("n");
  await clai.idle();
  clai.send("/fix 12");
  await clai.waitFor("There is no command /fix until you approve the commands in .claude/commands with /trust.");
});

test("/trust notices a hook's changed script before the hook is skipped for it", async () => {
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "sh scripts/h.sh" }] }] };
  const box = sandbox({ ".claude/settings.json": JSON.stringify({ hooks }), "scripts/h.sh": "true\n" });
  const clai = await box.shell((await modelServer([])).args());
  clai.send("/trust");
  await clai.answer("y");
  await clai.waitFor("reloaded hooks");
  await clai.idle();
  box.write("scripts/h.sh", "false\n");
  clai.send("/trust");
  await clai.waitFor(/\(approved\)[\s\S]*script scripts.h.sh[^\n]*\(off\)[\s\S]*What is off will run/);
});
