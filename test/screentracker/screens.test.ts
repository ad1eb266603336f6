// The fixtures are screens of the real programs, taken while they talked to our model server.
import { readFileSync } from "node:fs";
import { agentOfType, diffScreens, formatMessage, guessAgent, showsInputBox } from "clai/screentracker";
import { describe, expect, test } from "vitest";
import { scene } from "./scene.ts";

const captured = (type: string, name: string) =>
  readFileSync(new URL(`fixtures/${type}/${name}.txt`, import.meta.url), "utf8");

describe.each(["pi", "codex", "opencode", "clai"])("%s", (type) => {
  test("is busy while it says so, however still, and then gives its reply alone", async () => {
    const { tracker, show, pass, program } = scene({ agent: agentOfType(type) });
    await show(captured(type, "start"), 3000);
    program.onEnter = () => captured(type, "working");
    const sent = tracker.send("What is the capital?");
    await pass(60_000);
    await sent;
    expect(tracker.status).toBe("changing");
    await show(captured(type, "reply"), 3000);
    expect(tracker.status).toBe("stable");
    expect(tracker.messages.at(-1)?.message).toMatch(/^[ •]*Paris is the capital\.(\n\n +(Worked for|▣) .*)?$/);
  });

  test("Screen parsing misreads another agent: a hint that a reply quotes does not count", async () => {
    const { tracker, show } = scene({ agent: agentOfType(type) });
    const hints = ["⠋ Working...", "• Working (3s • esc to interrupt)", "esc interrupt", "That is what it shows."];
    await show(captured(type, "reply").replace("Paris is the capital.", `\n${hints.join("\n")}`), 3000);
    expect(tracker.status).toBe("stable");
  });
});

test("clai's question is part of its reply, and takes an answer", async () => {
  const { tracker, show } = scene({ agent: agentOfType("clai") });
  await show(captured("clai", "question"), 3000);
  expect(tracker.status).toBe("stable");
  expect(tracker.messages[0]?.message).toContain("Allow shell?");
  // An answer is not echoed, so the y in the reply is no echo.
  expect(formatMessage(agentOfType("clai"), "Ready now.\n\n❯\n● ask", "y").text).toBe("Ready now.");
});

test("a => stays in a reply when no box is on screen", () => {
  const reply = "const f = (x) => x;\n<b>bold</b>";
  expect(formatMessage(agentOfType("claude"), `> code\n\n${reply}`, "code").text).toBe(reply);
});

test("an echo is found across a box's edges and wrapping", () => {
  const text = "╭──────╮\n│ > naïve 😀 ques │\n│ tion here │\n╰──────╯\nThe answer.";
  expect(formatMessage(agentOfType("gemini"), text, "naïve 😀 question here").text).toBe("The answer.");
});

test("an empty amp screen and a Codex menu are not ready", () => {
  expect(showsInputBox(agentOfType("amp"), "\n\n")).toBe(false);
  expect(showsInputBox(agentOfType("codex"), "Trust it?\n\n› 1. Yes\n  2. No\n\n  Press enter")).toBe(false);
});

test.each([
  ["a", "a", 0, ""],
  ["a", "ab", 0, "ab"],
  ["a", "a\n \nz\n ", 0, "z"],
  ["a\nb", "a\nb\na\nb", 0, "a\nb"],
  ["1\n2\n3\nold", "9\n2\n3\nold\nnew", 3, "new"],
  ["", "one\ntwo", 3, ""],
])("the diff of %j and %j", (baseline, screen, header, expected) => {
  expect(diffScreens(baseline, screen, header)).toBe(expected);
});

test("the type is guessed from the program's base name", () => {
  const programs = ["/opt/bin/claude", "q", "cursor-agent", "dist/clai.cjs", "bash"];
  expect(programs.map((program) => guessAgent(program).type)).toEqual([
    "claude",
    "amazonq",
    "cursor",
    "clai",
    "custom",
  ]);
});
