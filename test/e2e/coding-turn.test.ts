import { expect, test } from "vitest";
import { call, modelServer, sandbox } from "../support/index.js";

const fixBug = () => [
  { text: "Looking.", reasoning: "I should read it.", ...call("read_file", { path: "add.js" }) },
  call("edit_file", { path: "add.js", old_text: "a - b", new_text: "a + b" }),
  call("shell", { command: "node -p 'require(\"./add.js\")(20, 22)'" }),
  "## Done\n\nIt **adds** now.",
];
const files = { "add.js": "module.exports = (a, b) => a - b;\n" };

test("a user asks for a change, approves it, and resumes the session", async () => {
  const [box, server] = [sandbox(files), await modelServer([...fixBug(), "You asked for a fix."])];
  const clai = await box.shell(server.args("anthropic"));
  clai.send("fix add");
  await clai.waitFor("+module.exports = (a, b) => a + b;");
  expect(box.read("add.js")).toContain("a - b");
  await clai.answer("y");
  await clai.waitFor("✓ edit_file");
  await clai.answer("y");
  expect(await clai.waitFor("It adds now.")).toContain("┆ I should read it.");
  expect(server.requests[3].messages.at(-1).text).toContain("42");
  await clai.idle();
  clai.press("ctrl+d");
  expect((await clai.exited).exitCode).toBe(0);

  const again = await box.shell([...server.args("anthropic"), "-c"]);
  expect(again.text()).toMatch(/▌ fix add[\s\S]*✓ edit_file add.js[\s\S]*It adds now\./);
  again.send("what did I ask?");
  expect((await server.request(4)).messages.map(({ role }) => role).join(" ")).toBe(
    "user assistant tool assistant tool assistant tool assistant user",
  );
});

test.each(["openai-compatible", "anthropic", "openai", "google"])(
  "the same turn runs headless over %s",
  async (provider) => {
    const [box, server] = [sandbox(files), await modelServer(fixBug())];
    const { code, stdout } = await box.run([...server.args(provider), "--approve", "auto", "-p", "fix add"]);
    expect({ code, stdout }).toEqual({ code: 0, stdout: "## Done\n\nIt **adds** now.\n" });
    expect(box.read("add.js")).toContain("a + b");
    expect(server.requests[1].messages[1].reasoning).toBe("I should read it.");
  },
);
