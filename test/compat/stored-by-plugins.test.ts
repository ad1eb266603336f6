// What the built-ins keep with `host.state`, and in their own folders, as format 1 has it.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { tool, z } from "clai";
import { expect, test } from "vitest";
import { ROOT, sandbox, shell } from "../support/index.js";

const fixture = (name) => readFileSync(`${ROOT}/test/compat/fixtures/1-plugins/${name}`);

/** Resumes the stored session, with its project moved to a sandbox's. */
async function resume(options) {
  const box = sandbox({ "a.txt": "two\n", "lib/AGENTS.md": "Use tabs in lib.\n" });
  box.write(`${box.config}/settings.db`, fixture("settings.db"));
  const db = new Sqlite(box.write(`${box.data}/sessions.db`, fixture("sessions.db")));
  const inState = (from, to) => db.prepare("UPDATE session_state SET value = replace(value, ?, ?)").run(from, to);
  db.prepare("UPDATE sessions SET folder = ?").run(box.cwd);
  inState("/project", box.cwd);
  // A checkpoint's files are named by their content, which holds paths.
  for (const [path, stored] of Object.entries(JSON.parse(fixture("checkpoints.json")))) {
    const [folder, oldName] = path.split("/");
    const content = stored.replaceAll("/project", box.cwd);
    const name = createHash("sha256").update(content).digest("hex").slice(0, 32);
    box.write(`${box.data}/plugins/checkpoints/${folder}/${name}`, content);
    inState(oldName, name);
  }
  db.close();
  return { box, clai: await shell({ home: box.home, resume: "latest", ...options }) };
}

test("format 1: a stored undo can be redone, and stored turns undone", async () => {
  const { box, clai } = await resume({ builtIns: ["checkpoints"], answers: ["n", "n"] });
  const read = (name) => readFileSync(`${box.cwd}/${name}`, "utf8");
  await clai.send("/redo");
  expect(read("c.txt")).toBe("c\n");
  await clai.send("/undo");
  await clai.send("/undo");
  expect(() => read("c.txt")).toThrow("ENOENT");
  expect([read("a.txt"), clai.problems]).toEqual(["one\n", []]);
});

test("format 1: the next request has the summary, nested instructions, found tools, rounds and placeholders", async () => {
  const weather = tool({ name: "weather", description: "W.", deferred: true, input: z.object({}), execute: () => "" });
  const { clai } = await resume({
    builtIns: ["coder", "compaction", "repo-context", "tool-search", "warm", "redact"],
    plugins: { rare: { default: { tools: [weather] } } },
    replies: ["Yes."],
  });
  await clai.send("Still there?");
  const [{ prompt, tools }] = clai.requests;
  const sent = JSON.stringify(prompt);
  for (const kept of ["The user had a.txt changed.", "Use tabs in lib.", "mean() gives", "REDACTED_EMAIL_6a048fa651"])
    expect(sent).toContain(kept);
  expect(sent).not.toContain("It says b.");
  expect(tools.map(({ name }) => name)).toContain("weather");
  await clai.send("/warm");
  expect(clai.printed.at(-1)).toMatch(/reading +saved/);
});
