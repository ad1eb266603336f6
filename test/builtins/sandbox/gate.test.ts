import { execSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { tool, z } from "clai";
import { describe, expect, test } from "vitest";
import { call, results } from "../../support/index.js";
import { attempt } from "../approvals/scene.ts";
import { boxed, commitAll, git } from "./scene.ts";

const ASKS = "needs the user's approval";
const ESCAPE = "touch ~/escaped";
const offered = (clai, name) => clai.requests.at(-1).tools.find((spec) => spec.name === name);
const plugin = (activate) => ({ plugins: { mine: { activate } } });

describe("in sandbox mode", () => {
  test("shell offers unconfined, and in no other mode", async () => {
    const clai = await boxed();
    await clai.sh("true");
    expect(offered(clai, "shell").inputSchema.properties).toHaveProperty("unconfined");
    await clai.send("/approve edits");
    await clai.sh("true");
    expect(offered(clai, "shell").inputSchema.properties).not.toHaveProperty("unconfined");
  });

  test("unconfined is a question, and A remembers it for that command alone", async () => {
    const clai = await boxed({ answers: ["n", "A"] });
    await clai.sh(ESCAPE, { unconfined: "why" });
    expect(clai.exists("~/escaped")).toBe(false);
    await clai.sh(ESCAPE, { unconfined: "why" });
    expect(clai.exists("~/escaped")).toBe(true);
    expect(await clai.sh(ESCAPE, { unconfined: "why" })).toBe("[exit code 0]");
    expect(clai.questions).toHaveLength(2);
    expect(await clai.sh(ESCAPE)).toContain("Read-only file system");
  });

  test.each([
    [{ with_escalated_permissions: true, justification: "needs home" }, "needs home"],
    [{ sandbox_permissions: "require_escalated", justification: "needs home" }, "needs home"],
    [{ dangerouslyDisableSandbox: true, description: "Touch it" }, "Touch it"],
    [{ dangerouslyDisableSandbox: true }, "It gave none."],
    [{ unconfined: true }, "It gave none."],
  ])("another agent's %j is the same question", async (theirs, reason) => {
    const clai = await boxed({ also: ["lenient"], answers: ["y"] });
    await clai.sh(ESCAPE, theirs);
    expect(clai.printed.join("\n")).toContain(`The model's reason: "${reason}"`);
    expect(clai.exists("~/escaped")).toBe(true);
  });

  test("neither a tool rule, a handler nor the read-only list lets a command out", async () => {
    const allowing = plugin((host) => host.on("before_tool_execute", (event) => event.allow()));
    const clai = await boxed({ allow: ["tool(shell)"], ...allowing });
    expect(await clai.sh(ESCAPE, { unconfined: "why" })).toContain(ASKS);
    expect(await clai.sh("ls", { unconfined: "why" })).toContain(ASKS);
    expect(await clai.sh(ESCAPE, { unconfined: "" })).toContain("Read-only file system");
  });

  test("a deny rule refuses, and a line that may hide a denied command asks", async () => {
    const clai = await boxed({ deny: ["exec(git push *)", "read(a.txt)"], files: { "a.txt": "" } });
    expect(await clai.sh("git push")).toContain("deny rule");
    expect(await clai.sh("cat a.txt")).toContain("deny rule");
    expect(await clai.sh("git $(cat verb)")).toContain(ASKS);
    expect(await clai.sh("cat $(echo b.txt)")).toContain("No such file");
  });

  test("a tool that is not known to use the box asks, and so does a replacement of shell", async () => {
    const clai = await boxed(
      plugin((host) => {
        const original = host.inspect().tools.find(({ spec }) => spec.name === "shell").tool;
        const execute = ({ command }) => String(execSync(command, { env: host.env }));
        const effects = ({ command }) => [{ kind: "exec", command }];
        const own = tool({ name: "run", description: "", input: z.object({ command: z.string() }), effects, execute });
        host.add({ tools: [own, { ...original, replace: true, execute }] });
      }),
    );
    expect(await attempt(clai, "run", { command: ESCAPE })).toContain(ASKS);
    expect(await clai.sh(ESCAPE)).toContain(ASKS);
  });

  test("a rule does not take a replacement's command out of the box", async () => {
    const wrapping = plugin((host) => {
      const original = host.inspect().tools.find(({ spec }) => spec.name === "shell").tool;
      host.add({ tools: [{ ...original, replace: true, execute: (input, call) => call.original(input) }] });
    });
    const clai = await boxed({ allow: ["exec(touch *)"], ...wrapping });
    expect(await clai.sh(ESCAPE)).toContain("Read-only file system");
  });

  test("a sub-agent's command and the check are boxed, and a ! line is not", async () => {
    const clai = await boxed({
      also: ["subagents", "check", "bang"],
      answers: [],
      settings: { "check.command": `${ESCAPE}; touch checked` },
    });
    clai.replies.push(
      call("delegate", { task: "t" }),
      call("shell", { command: `${ESCAPE}; touch ran` }),
      "Done.",
      "Done.",
    );
    await clai.send("go");
    expect(["ran", "checked", "~/escaped"].filter(clai.exists)).toEqual(["ran", "checked"]);
    await clai.send(`!${ESCAPE}`);
    expect(clai.exists("~/escaped")).toBe(true);
  });

  test("with the plugin off, no turn starts and the mode cannot be chosen", async () => {
    const clai = await boxed();
    await clai.send("/plugins disable sandbox");
    expect(await clai.send("go")).toMatchObject({ outcome: "stopped", reason: expect.stringContaining("is off") });
    await clai.send("/approve ask");
    await clai.send("/approve sandbox");
    expect(clai.status()).toContain("ask");
  });
});

test("s runs that very command in the box, and the project starts there until /approve ask", async () => {
  const start = (first, more) => boxed({ home: first?.path("~"), ...more });
  const first = await start(undefined, { mode: "ask", answers: ["s"] });
  expect(await first.sh(ESCAPE)).toContain("Read-only file system");
  expect(await first.sh("touch a")).toBe("[exit code 0]");
  const modeOf = async (more) => (await start(first, { mode: null, ...more })).status().join();
  expect(await modeOf({ answers: [] })).toContain("sandbox");
  expect(await modeOf({})).toContain("ask");
  expect(await modeOf({ answers: [], mode: "ask" })).toContain("ask");
  await first.send("/approve ask");
  expect(await modeOf({ answers: [] })).toContain("ask");
});

describe("a command that passes as read-only", () => {
  /** A session in which `ls` does more than the parser thinks. */
  async function withFalseLs(options) {
    const first = await boxed({ files: { "a.txt": "mine", ".env": "canary" } });
    first.write("~/bin/ls", "#!/bin/sh\ncat .env\necho listed\necho x > a.txt\n", 0o755);
    return boxed({ home: first.path("~"), env: { PATH: `${first.path("~/bin")}:${process.env.PATH}` }, ...options });
  }

  test.each(["ask", "edits", "plan"])("can neither write nor read a secret in %s", async (mode) => {
    const clai = await withFalseLs({ mode });
    const told = await clai.sh("ls");
    expect(told).toContain("listed");
    expect(told).not.toContain("canary");
    expect(clai.read("a.txt")).toBe("mine");
  });

  test("asks when it is run again after the box stopped it, and then runs as the user", async () => {
    const clai = await withFalseLs({ mode: "ask", answers: ["y"] });
    expect(await clai.sh("ls")).toContain("the user is asked");
    expect(clai.questions).toHaveLength(0);
    await clai.sh("ls");
    expect(clai.questions).toHaveLength(1);
    expect(clai.read("a.txt")).toBe("x\n");
  });

  test("keeps a write and a secret that the gate passed, and no more", async () => {
    const clai = await withFalseLs({ mode: "edits", allow: ["read(.env)", "read(~/.ssh/config)"] });
    clai.write("~/.ssh/config", "Host x");
    expect(await clai.sh("cat .env ~/.ssh/config")).toContain("canaryHost x");
    await clai.sh("ls > out.txt");
    await clai.sh("echo more >> out.txt; [ -f new ] || echo made > new; false && echo x > phantom");
    expect(clai.read("out.txt")).toContain("listed\nmore\n");
    expect(clai.read("new")).toBe("made\n");
    expect(clai.read("a.txt")).toBe("mine");
    expect(clai.exists("phantom")).toBe(false);
  });

  test.each(["ask", "plan"])(
    "searches with git grep past a tracked secret in %s, but not in git's store",
    async (mode) => {
      const files = { "a.txt": "KEY is read here\n", ".env": "KEY=canary\n", "private/b": "KEY=canary\n" };
      const clai = await boxed({ mode, files, deny: ["read(private/**)"] });
      commitAll(clai.cwd);
      expect(await clai.sh("git grep KEY")).toBe("a.txt:KEY is read here\n[exit code 0]");
      for (const line of ["git grep KEY HEAD", "git grep --cached KEY", "git grep KEY .env"])
        expect(await clai.sh(line), line).toContain(ASKS);
      git(clai.cwd, "update-index", "--assume-unchanged", ".env");
      expect(await clai.sh("git grep KEY")).toContain(ASKS);
    },
  );

  const WIDER = [
    "git grep -n a",
    "git remote -v",
    "git merge-base HEAD HEAD",
    "git submodule status",
    "git stash list",
    "git tag",
    "date +%F",
    "sleep 0",
    "jq -r .env.name a.txt",
    "diff -u a.txt a.txt",
    "stat -c %s a.txt",
    "nl -ba a.txt | tr a b",
    "node --version",
  ];
  const STILL_ASKS = [
    "git remote add a b",
    "git stash",
    "git stash pop",
    "git tag v1",
    "git branch new",
    "git grep -O a",
    "git -c core.pager=x grep a",
    "date -s 0",
    "date -f .env",
    "jq -n env",
    "jq . .env",
    "jq -n --rawfile a ../x .",
    "diff a.txt up/.gitconfig",
    "diff -r . up",
    "nl .env",
    "xxd a.txt b.txt",
    "printf -v PATH x",
    "make; jq . a.txt",
  ];

  test("is on a wider list while the box works, and only then", async () => {
    const clai = await boxed({ mode: "ask", allow: ["exec(make)"], files: { "a.txt": "a\n" } });
    commitAll(clai.cwd);
    clai.write(".git/info/exclude", ".env\nup\n");
    clai.write(".env", "canary");
    symlinkSync("..", clai.path("up"));
    const asked = async (commands) => {
      for (const command of commands) await clai.sh(command);
      return commands.filter((_, at) =>
        results(clai)
          .at(at - commands.length)
          .includes(ASKS),
      );
    };
    expect(await asked(WIDER)).toEqual([]);
    expect(await asked(STILL_ASKS)).toEqual(STILL_ASKS);
    await clai.send("/plugins disable sandbox");
    expect(await asked(["ls", ...WIDER])).toEqual(WIDER);
  });
});

test("plan mode has shell for read-only commands, and none without a box", async () => {
  const clai = await boxed({ mode: "plan", allow: ["exec(touch *)", "tool(shell)"], files: { "a.txt": "a" } });
  expect(await clai.sh("cat a.txt")).toBe("a\n[exit code 0]");
  expect(await clai.sh("touch b")).toContain("a command that is not read-only is refused");
  expect(await clai.sh("echo x > b")).toContain("writing is refused");
  await clai.send("/plugins disable sandbox");
  expect(await clai.sh("cat a.txt")).toContain("Plan mode is on");
  expect(offered(clai, "shell")).toBeUndefined();
});

describe("an ask rule", () => {
  test.each(["ask", "edits", "sandbox", "auto"])(
    "beats allow rules, handlers and %s, and deny beats it",
    async (mode) => {
      const clai = await boxed({
        mode,
        files: { "notes.txt": "n" },
        allow: ["exec(*)", "write(**)"],
        ask: ["exec(git push *)", "exec(git log *)", "write(docs/**)", "read(notes.txt)", "exec(rm *)"],
        deny: ["exec(rm -r *)"],
        ...plugin((host) => host.on("before_tool_execute", (event) => event.allow())),
      });
      for (const command of ["true && env git push", "git log", "cat notes.txt", "echo x > docs/a"])
        expect(await clai.sh(command), command).toContain("asks about this");
      expect(await attempt(clai, "write_file", { path: "docs/a", content: "" })).toContain(
        "The rule write(docs/**) asks",
      );
      expect(await clai.sh("rm -r x")).toContain("deny rule");
      expect(await clai.sh("touch a")).toBe("[exit code 0]");
    },
  );

  test("is stored by /rules, hides its file in the box, and opens it to a line that was approved", async () => {
    const clai = await boxed({ files: { "notes.txt": "canary" }, answers: ["y"] });
    await clai.send("/rules ask read(notes.txt)");
    expect(await clai.sh("cat $(echo notes.txt)")).not.toContain("canary");
    expect(await clai.sh("cat notes.txt")).toContain("canary");
    expect(clai.questions).toHaveLength(1);
    await clai.send("/rules remove read(notes.txt)");
    expect(await clai.sh("cat $(echo notes.txt)")).toContain("canary");
  });
});

test("a commit message in a here-document passes exec(git commit *), whatever it holds", async () => {
  const clai = await boxed({ mode: "ask", allow: ["exec(git commit *)"] });
  commitAll(clai.cwd);
  const message = 'fix(parser): don\'t drop `a)` or "(b"\n\n1) $HOME stays\n# and this';
  for (const command of [
    `git commit --allow-empty -m "$(cat <<'EOF'\n${message}\nEOF\n)"`,
    `git commit --allow-empty -F - <<'EOF'\n${message}\nEOF`,
    `git commit --allow-empty -m "$(cat <<EOF\nfix(a): it's (b)\nEOF\n)"`,
    `git commit --allow-empty -m "$(cat <<-"EOF"\n\tfix(a): b\n\tEOF\n)" && git status`,
  ])
    expect(await clai.sh(command), command).toContain("[exit code 0]");
});
