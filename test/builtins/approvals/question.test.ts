import { describe, expect, test } from "vitest";
import { openEndedRule } from "../../../src/builtins/approvals/suggest.ts";
import { call, modelServer, sandbox, shell } from "../../support/index.js";
import { claimsBox } from "./box.ts";
import { attempt, expectVerdicts, gated } from "./scene.ts";

const TOUCH = call("shell", { command: "touch made-it" });
const touch = (clai) => attempt(clai, "shell", { command: "touch a" });

describe("typed answers", () => {
  test.each([
    ["approve", "exit code 0"],
    ["Yes.", "exit code 0"],
    ["approve: then lint", "and adds: then lint"],
    ["Yes, this once", "exit code 0"],
    ["deny", "The user refused this call."],
    ["no, run the tests instead", "The user refused this call: run the tests instead"],
    ["no need to touch it", "The user refused this call: no need to touch it"],
  ])("%j is understood", async (answer, told) => {
    expect(await touch(await gated({ answers: [answer] }))).toContain(told);
  });

  test("a yes with a condition, a blank line and a choice that is not on offer approve nothing", async () => {
    const lines = ["yes, but not there", "approve of what?", "y or n", "", "s", "E", "now", "no-op it", "Allow"];
    const clai = await gated({ answers: [...lines, null] });
    expect(await touch(clai)).toContain("dismissed");
    expect(clai.answers).toEqual([]);
  });
});

test("the choices stand in order, with the rule, and one line records the answer", async () => {
  const clai = await gated({ plugins: { claimsBox }, answers: ["e"] });
  await touch(clai);
  expect(clai.printed.find((text) => text.startsWith("y "))?.split("\n")).toEqual([
    "y Yes, this once",
    "e Yes, and accept edits",
    "s Yes, and use the sandbox",
    "A Yes, and always allow exec(touch a) in this project",
    "n No",
    "a Allow EVERYTHING until I quit",
  ]);
  expect(clai.printed).toContain("◆ Your answer: Yes, and accept edits");
  expect(clai.status()).toEqual(["edits"]);
});

test("it says that a command runs in the background, or outside the sandbox and why", async () => {
  const clai = await gated({ answers: ["n"] });
  const effect = { kind: "exec", command: "npm start", background: true, unconfined: "needs\nthe \x1b[2Knetwork" };
  await attempt(clai, "act", { effects: [effect] });
  const shown = clai.printed.join("\n");
  expect(shown).toContain("Run OUTSIDE the sandbox, in the background\n  $ npm start");
  expect(shown).toContain("This runs OUTSIDE the sandbox, as you");
  expect(shown).toContain(`The model's reason: "needs the ␛[2Knetwork"`);
});

describe("A", () => {
  test("after node --test on one file, another asks nothing, and a script still does", async () => {
    const clai = await gated({ answers: ["A"] });
    await attempt(clai, "shell", { command: "node --test a.test.js" });
    expect(await clai.host.gate.check({ kind: "exec", command: "node --test b.test.js | tail -5" })).toBe("allow");
    expect(await clai.host.gate.check({ kind: "exec", command: "node b.js --test" })).toBe("ask");
  });

  test("a test runner's rule covers the files that it loads, but not code in its words", async () => {
    const code = "data:text/javascript,console.log(1)";
    await expectVerdicts(
      { allow: ["exec(node --test *)", "exec(npm test *)", "exec(git commit *)"] },
      {
        allow: ["node --test --import ./setup.js", `git commit -m 'Refuse ${code}'`, `grep '${code}' a.txt`],
        ask: [`node --test --import '${code}'`, `npm test --node-options='--import=${code}'`],
      },
    );
  });

  test.each([
    "node --experimental-strip-types --test",
    "npx tsx --test",
    "uv run python -m pytest",
    ".venv/bin/pytest",
    "pnpm exec vitest",
    "npm run test:unit",
    "bundle exec rspec",
    "deno test",
    "cargo nextest run",
  ])("leaves the arguments of %s open", (start) => {
    expect(openEndedRule(`${start} some/file`)).toBe(`exec(${start} *)`);
  });

  test.each([
    "node a.js --test",
    "node --test-only a.js",
    "node -e 1 --test",
    "python -m pip install x",
    "python -c pytest",
    "uv run python a.py",
    "npx tsx a.ts",
    "yarn run node a.js",
    "bun run bash -c ls",
    "deno run a.ts",
    "make test",
    "pytests a",
  ])("does not leave the arguments of %s open", (line) => {
    expect(openEndedRule(line)).toBeUndefined();
  });
});

describe("in a terminal", () => {
  async function asked(size = {}) {
    const box = sandbox();
    const server = await modelServer([TOUCH, "All done."]);
    const clai = await box.shell(server.args(), size);
    clai.send("go");
    await clai.waitFor(/Allow shell\?\s+❯/, { screen: true });
    return { box, server, clai };
  }

  test("enter alone, or after up, chooses nothing, and the arrows do", async () => {
    const { box, clai } = await asked();
    clai.press("enter", "up", "enter");
    await clai.waitFor("Nothing is chosen yet.", { screen: true });
    clai.press("down", "down");
    await clai.waitFor(/→ e +Yes, and accept edits/, { screen: true });
    expect(box.exists("made-it")).toBe(false);
    clai.press("enter");
    await clai.waitFor(/^● edits/m, { screen: true });
    expect(box.exists("made-it")).toBe(true);
  });

  test.each([
    ["yes", "Yes, this once"],
    ["no, later", "No (later)"],
  ])("after %j the command stands once, with the answer and no hint, and so after a resume", async (line, record) => {
    const { box, server, clai } = await asked();
    clai.send(line);
    const live = await clai.waitFor("All done.");
    await clai.idle();
    clai.send("/quit");
    await clai.exited;
    const resumed = await box.shell([...server.args(), "--continue"]);
    for (const shown of [live, await resumed.waitFor("All done.")]) {
      // What follows the reply is the live region.
      const [text] = shown.split("All done.");
      expect(text.match(/touch made-it/g)).toHaveLength(1);
      expect(text).toContain(`$ touch made-it\n◆ Your answer: ${record}\n`);
      expect(text).not.toMatch(/Allow shell|always allow|y: note|refused/);
    }
  });

  test("a small terminal keeps the question in sight, and scrolls to the last choice", async () => {
    const { clai } = await asked({ cols: 30, rows: 10 });
    expect(clai.screen()).toContain("↓ more");
    clai.press("down", "down", "down", "down", "down", "down");
    await clai.waitFor(/Allow shell\?.*→ a +Allow EVERYTHING/s, { screen: true });
  });
});

describe("a plugin's list", () => {
  const choices = [
    { key: "m", label: "Merge" },
    { key: "r", label: "Rebase" },
  ];

  test("takes a key or a label, and no other line", async () => {
    const { host } = await shell({ answers: ["squash", "Rebase", "m", "Merge\nr"] });
    expect(await host.ui.ask({ prompt: "How?", choices })).toEqual({ status: "answered", value: "r" });
    expect(await host.ui.ask({ prompt: "How?", choices })).toEqual({ status: "answered", value: "m" });
    expect(await host.ui.ask({ prompt: "How?", choices, multiple: true })).toMatchObject({ value: "m\nr" });
  });

  test("is refused when two choices have one key", async () => {
    const { host } = await shell({ answers: [] });
    await expect(host.ui.ask({ prompt: "How?", choices: [...choices, ...choices] })).rejects.toThrow('"m" cannot be');
  });
});

describe("turning a required plugin off", () => {
  test("asks first", async () => {
    const clai = await gated({ answers: ["n", null, "y"] });
    await clai.send("/plugins disable approvals");
    await clai.send("/plugins disable approvals");
    expect(clai.status()).toEqual(["ask"]);
    await clai.send("/plugins disable coder");
    await clai.send("/plugins disable approvals");
    expect(clai.status()).toEqual([]);
    expect(clai.questions).toEqual(Array(3).fill(expect.stringContaining("Turn off approvals")));
  });

  test("asks in the menu too", async () => {
    const clai = await sandbox().shell((await modelServer()).args());
    clai.send("/plugins");
    await clai.waitFor("on/off", { screen: true });
    clai.send("/approvals");
    clai.press("space");
    await clai.waitFor("Turn off approvals", { screen: true });
    clai.press("enter");
    await clai.waitFor("approvals stays on.", { screen: true });
  });
});
