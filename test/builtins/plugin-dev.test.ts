import { expect, test } from "vitest";
import { call, results, shell } from "../support/index.js";

const code = `export default { tools: [{ name: "answer", description: "", input: { type: "object" }, readOnly: true, execute: () => "42" }] };`;
const options = { builtIns: ["plugin-dev", "approvals"], settings: { "approvals.mode": "auto" } };

test("the agent reads the guide and installs a plugin, which asks even in auto and is live on the next turn", async () => {
  const clai = await shell({
    ...options,
    answers: ["y"],
    replies: [call("plugin_guide"), call("install_plugin", { id: "mine", code }), "installed", call("answer"), "ok"],
  });
  await clai.send("extend yourself");
  expect([clai.questions.length, clai.printed.join("")]).toEqual([
    1,
    expect.stringContaining('+export default { tools: [{ name: "answer"'),
  ]);
  await clai.send("use it");
  expect(results(clai)).toEqual([expect.stringContaining("# Writing plugins"), expect.stringContaining("Wrote"), "42"]);
});

test("a load error goes back to the model", async () => {
  const clai = await shell({
    ...options,
    answers: ["y"],
    replies: [call("install_plugin", { id: "mine", code: "\nconst = 1;" }), "installed", "I will mend it."],
  });
  expect((await clai.send("extend yourself")).reply).toBe("I will mend it.");
  expect(clai.requests[2].prompt.at(-1).content[0].text).toMatch(/mine that you installed did not load: \S+mine\.ts:2/);
});
