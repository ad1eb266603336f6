import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { call, modelServer, sandbox, shell } from "../support/index.js";
import { reads, scene, textIn } from "./compaction/scene.ts";
import { SAVED_AS } from "./skills/saved-as.ts";

const systemOf = ({ requests }, index = -1) => requests.at(index).prompt[0].content;
const rules = (text: string) => text.match(/RULE-\w+/g);

async function started(files, prepare = (_box) => {}, options = {}) {
  const box = sandbox(files);
  prepare(box);
  const clai = await shell({ home: box.home, builtIns: ["repo-context"], replies: ["Hi."], ...options });
  await clai.send("hi");
  return clai;
}

test("files load from the config folder, then from the git root down, with CLAUDE.md as the fallback", async () => {
  const box = sandbox({
    "~/.config/clai/AGENTS.md": "RULE-user @style.md",
    "~/.config/clai/style.md": "RULE-style",
    "~/AGENTS.md": "RULE-above",
    ".git/HEAD": "",
    "AGENTS.md": "RULE-root",
    "CLAUDE.md": "RULE-shadowed",
    "a/CLAUDE.md": "RULE-middle",
    "a/b/AGENTS.md": "RULE-here",
    "a/b/c/AGENTS.md": "RULE-nested",
    "a/b/c/x.txt": "x",
  });
  const server = await modelServer([call("read_file", { path: "c/x.txt" }), "Hi."]);
  await box.run([...server.args(), "-p", "hi"], { cwd: box.path("a/b") });
  const [first, second] = server.requests;
  expect(rules(first.system)).toEqual(["RULE-user", "RULE-style", "RULE-root", "RULE-middle", "RULE-here"]);
  expect(second.system).toBe(first.system);
  expect(rules(second.messages.at(-1).text)).toEqual(["RULE-nested"]);
});

test("imports load once each, relative to their file, and not from code or outside the roots", async () => {
  const clai = await started({
    "AGENTS.md":
      'RULE-top See @docs/a.md, (@docs/b.md) and @"my notes.md". Ask @ada or me@c.md.\n`see @c.md`\n```\n@c.md\n```\n@../secret.md @gone.md',
    "docs/a.md": "RULE-a @b.md @../AGENTS.md",
    "docs/b.md": "RULE-b @a.md",
    "my notes.md": "RULE-notes",
    "c.md": "RULE-code",
    "~/secret.md": "RULE-secret",
  });
  expect(rules(systemOf(clai))).toEqual(["RULE-top", "RULE-a", "RULE-b", "RULE-notes"]);
  expect(clai.problems).toEqual([
    expect.stringMatching(/@..\/secret.md.*outside the open folders/),
    expect.stringMatching(/@gone.md, which does not exist/),
  ]);
});

test("a link out of the project, and an import that the gate denies, are left out", async () => {
  const link = (box) => symlinkSync(box.path("~/secret"), box.path("AGENTS.md"));
  const linked = await started({ "~/secret": "RULE-secret" }, link);
  expect(rules(systemOf(linked))).toBeNull();
  expect(linked.problems).toEqual([expect.stringContaining("outside the project")]);

  const plugins = { strict: { activate: (host) => host.gate.judge(() => "deny") } };
  const denied = await started({ "AGENTS.md": "RULE-top @.env", ".env": "RULE-secret" }, undefined, { plugins });
  expect(rules(systemOf(denied))).toEqual(["RULE-top"]);
});

test.each(SAVED_AS)("instructions saved with %s read the same", async (_, save) => {
  const clai = await started({ "AGENTS.md": save("# Café\n\n@more.md\n"), "more.md": save("one\ntwo\n") });
  expect(systemOf(clai)).toMatch(/">\n# Café\n\n@more.md\n<\/instructions>\n\n<.*>\none\ntwo\n<\/instructions>$/);
});

test("a file that cannot be read is named with its cause, and the rest load", async () => {
  const clai = await started({ "~/.config/clai/AGENTS.md": Buffer.from([0, 1, 2]), "AGENTS.md": "RULE-fine" });
  expect(clai.problems).toEqual([expect.stringMatching(/clai\/AGENTS\.md: it is not text/)]);
  expect(rules(systemOf(clai))).toEqual(["RULE-fine"]);
});

test("a nested file joins once, outlasts compaction and resume, and reaches a sub-agent that meets it", async () => {
  const { home } = sandbox({ "lib/AGENTS.md": "RULE-lib", "lib/deep/CLAUDE.md": "RULE-deep", "lib/deep/x.txt": "x" });
  const read = call("read_file", { path: "lib/deep/x.txt" });
  const options = { home, builtIns: ["repo-context", "coder"] };
  const clai = await scene({ ...options, steps: [read, read, ...reads(20)] });
  await clai.send("go");
  expect(rules(textIn(clai.requests[0]))).toBeNull();
  expect(rules(textIn(clai.requests[2]))).toEqual(["RULE-lib", "RULE-deep"]);
  expect(clai.requests[2].prompt.slice(0, 5)).toEqual(clai.requests[1].prompt);
  expect(clai.last()).toMatch(/THE-SUMMARY.*RULE-lib.*RULE-deep/);
  expect(systemOf(clai)).toBe(systemOf(clai, 0));

  const resumed = await scene({ ...options, resume: "latest", steps: ["Yes.", read] });
  await resumed.send("still?");
  await resumed.host.agent.run({ task: "look" });
  const both = ["RULE-lib", "RULE-deep"];
  expect(resumed.requests.map(textIn).map(rules)).toEqual([both, null, both]);
});

test("a nested file too large for the window is pointed to", async () => {
  const files = { "lib/AGENTS.md": "RULE-long ".repeat(5000), "lib/x.txt": "x" };
  const steps = [call("read_file", { path: "lib/x.txt" })];
  const clai = await scene({ files, builtIns: ["repo-context", "coder"], steps });
  await clai.send("go");
  expect(clai.last()).toMatch(/first read \S+lib\/AGENTS\.md/);
});

test("Plugins break the system prompt or its cache: instructions, notes and skills hold still", async () => {
  const box = sandbox({ "AGENTS.md": "RULE-top", "~/.agents/skills/pdf/SKILL.md": "RULE-skill" });
  const options = { home: box.home, builtIns: ["repo-context", "memory", "skills"], replies: ["1", "2", "3"] };
  const clai = await shell(options);
  for (const line of ["#note RULE-note", "one", "two"]) await clai.send(line);
  for (const id of options.builtIns) await clai.send(`/plugins reload ${id}`);
  await clai.send("three");
  const resumed = await shell({ ...options, resume: "latest" });
  await resumed.send("four");
  box.write("AGENTS.md", "RULE-edited");
  await resumed.send("five");
  const systems = [...clai.requests, ...resumed.requests].map(({ prompt }) => prompt[0].content);
  expect(rules(systems[0])).toEqual(["RULE-skill", "RULE-top", "RULE-note"]);
  expect(systems).toEqual(Array(5).fill(systems[0]));
  expect(clai.problems).toEqual([]);
});

test("/init has the agent draft the file, which the next session follows", async () => {
  const replies = [call("write_file", { path: "AGENTS.md", content: "RULE-new" }), "Drafted.", "Hi."];
  const clai = await shell({ builtIns: ["repo-context", "coder"], replies });
  for (const line of ["/init mention make", "/new", "hi"]) await clai.send(line);
  expect(textIn(clai.requests[0])).toMatch(/Save it as AGENTS\.md.*mention make/);
  expect(rules(systemOf(clai))).toEqual(["RULE-new"]);
});
