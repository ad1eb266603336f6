// fixtures/N holds what a release wrote in format N. Never change one: add a folder and its tests.
import { readFileSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { modelServer, ROOT, sandbox, shell } from "../support/index.js";

/** A home that holds the fixtures, with their project moved to the sandbox's. */
function restore(format) {
  const box = sandbox({ ".clai/commands/review.md": "Review it.\n" });
  const copy = (name, folder, ...updates) => {
    const db = new Sqlite(
      box.write(`${folder}/${name}`, readFileSync(`${ROOT}/test/compat/fixtures/${format}/${name}`)),
    );
    for (const update of updates) db.prepare(update).run(box.cwd);
    db.close();
  };
  copy("sessions.db", box.data, "UPDATE sessions SET folder = ?");
  copy("settings.db", box.config, "UPDATE state SET project = ?", "UPDATE trust SET project = ?");
  return box;
}

test("format 1: a session opens with its messages, other branch, state and usage", async () => {
  const clai = await shell({ home: restore(1).home, resume: "first-format", builtIns: ["plan"] });
  const { session } = clai.host;
  const parts = () =>
    session.messages.map(({ content }) => content.map((part) => part.text ?? part.name ?? part.mediaType));
  expect(parts()).toEqual([
    ["What does a.txt say?"],
    ["Read it first.", "Reading.", "read_file", "update_plan"],
    ["Plan updated: 1/2 done."],
    ["1|one"],
    ["It says **one**. Ünïcödé ✓"],
    ["Try something"],
    ["What is @dot.png", "[Attached: /project/dot.png]", "image/png"],
    ["A red dot."],
  ]);
  expect(session.usage.map(({ inputTokens, cacheReadTokens }) => [inputTokens, cacheReadTokens])).toEqual([
    [100, 0],
    [120, 100],
    [130, 0],
    [140, 0],
  ]);
  expect(clai.status().join("\n")).toContain("Tell the user");
  session.rewind(7);
  expect(parts().at(-1)).toEqual(["A dead end."]);
  expect(clai.problems).toEqual([]);
});

test("format 1: a session is found by its words and goes on, with the stored key, note and prompt history", async () => {
  const box = restore(1);
  const server = await modelServer(["Still here."]);
  const clai = await box.shell(server.args("work"));
  clai.type("\x1b[A\x1b[A");
  await clai.waitFor("/rules allow exec(npm test*)");
  clai.type("\x15/resume\r");
  await clai.waitFor("first-format");
  clai.type("red\r");
  await clai.waitFor("Resumed session");
  await clai.idle();
  clai.type("And now?\r");
  await clai.waitFor("Still here.");
  const [{ headers, body }] = server.requests;
  expect(headers["x-api-key"]).toBe("not-a-real-key");
  expect(JSON.stringify(body.system)).toContain("Use tabs.");
  expect(JSON.stringify(body.messages)).toContain("iVBORw0KGgo");
});

test("format 1: settings, plugins, rules and trust open", async () => {
  const box = restore(1);
  const output = async (...args) => (await box.run(args)).stdout;
  expect(JSON.parse(await output("set", "--export"))).toEqual({
    settings: {
      "approvals.deny": ["read(**/.env*)"],
      "coder.timeout_s": 45,
      "providers.work": { protocol: "anthropic", base_url: "https://gateway.example.com/v1" },
      theme: "dark",
    },
    plugins: { "code-search": true, mine: false, web: false },
  });
  expect(await output("plugins", "list")).toMatch(/^mine .*store/m);
  expect((await box.run(["--model", "demo", "-p", "/rules"])).stderr).toContain("exec(npm test*)");
  const server = await modelServer(["Reviewed."]);
  expect(await output(...server.args(), "-p", "/review")).toBe("Reviewed.\n");
  expect(server.requests[0].messages.at(-1).text).toContain("Review it.");
});
