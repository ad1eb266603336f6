import { agentOfType, type SavedState } from "clai/screentracker";
import { expect, test } from "vitest";
import { scene } from "./scene.ts";

const BANNER = "Welcome\n\n> ";
const answers = (reply: string) => (screen: string) => `${screen}\n\n${reply}\n\n> `;

async function ready(options?: Parameters<typeof scene>[0]) {
  const made = scene(options);
  made.program.onEnter = answers("Sure.");
  await made.show(BANNER, 10_000);
  const say = (text: string) => Promise.all([made.tracker.send(text), made.pass(20_000)]);
  return { ...made, say };
}

test("it is stable once still and ready, and then runs no timer", async () => {
  const { tracker, show, pass, timers, texts } = scene();
  await show(BANNER, 1900);
  expect(tracker.status).toBe("initializing");
  await pass(200);
  expect([tracker.status, texts(), timers.size]).toEqual(["stable", ["Welcome"], 0]);
});

test("a message is pasted without markers of its own, and entered apart", async () => {
  const { say, program, texts } = await ready();
  await say("  one\x1b[20\x1b[201~1~ two\n");
  expect(program.written).toEqual(["x\b\x1b[200~one two\x1b[201~", "\r"]);
  expect(texts()).toEqual(["Welcome", "one two", "Sure."]);
});

test("the same reply to the same message is appended again, before the status turns stable", async () => {
  const { say, texts, events } = await ready();
  await say("again");
  await say("again");
  expect(texts()).toEqual(["Welcome", "again", "Sure.", "again", "Sure."]);
  expect(events.at(-1)).toEqual({ type: "status", status: "stable" });
});

test("an empty message and a second one at once are refused", async () => {
  const { tracker, say } = await ready();
  await expect(tracker.send(" \n")).rejects.toMatchObject({ reason: "empty" });
  const first = say("first");
  await expect(tracker.send("second")).rejects.toMatchObject({ reason: "busy" });
  await first;
});

test("enter is tried five times, then the send fails and adds nothing", async () => {
  const { tracker, program, say, pass } = await ready();
  program.onEnter = undefined;
  await expect(say("anyone?")).rejects.toMatchObject({ reason: "unresponsive" });
  await pass(5000);
  expect(program.written.filter((keys) => keys === "\r")).toHaveLength(5);
  expect(tracker.messages).toHaveLength(1);
});

test("closing fails a send and leaves no timer", async () => {
  const { tracker, timers } = await ready();
  const sent = tracker.send("late");
  tracker.close();
  await expect(sent).rejects.toMatchObject({ reason: "closed" });
  expect([await tracker.whenStable(1000), timers.size]).toEqual([false, 0]);
});

test("Screen parsing misreads another agent: a still onboarding screen is not ready, and the wait ends", async () => {
  const { tracker, show } = scene({ agent: agentOfType("claude") });
  const waits = Promise.all([tracker.whenStill(9000), tracker.whenStable(9000)]);
  await show("╔════════════════════╗\n║ Pick a theme: 1, 2 ║\n╚════════════════════╝", 10_000);
  expect(await waits).toEqual([true, false]);
});

test("Screen parsing misreads another agent: half a frame is never read", async () => {
  const { show, events } = await ready();
  events.length = 0;
  await show("Wel", 5);
  await show("Welcome back\n\n> ", 100);
  expect(events.flatMap((event) => (event.type === "screen" ? [event.screen] : []))).toEqual(["Welcome back\n\n> "]);
});

test("custom is ready once still; a ready pattern on the prompt must match again, and on a banner only once", async () => {
  const statuses = async (ready: RegExp | undefined) => {
    const { tracker, show } = scene({ agent: agentOfType("custom"), ready });
    const seen = [];
    for (const screen of ["loading", "READY\ndb=", "thinking"]) {
      await show(screen, 3000);
      seen.push(tracker.status);
    }
    return seen.join(" ");
  };
  expect(await statuses(undefined)).toBe("stable stable stable");
  expect(await statuses(/^db=$/)).toBe("changing stable changing");
  expect(await statuses(/^READY$/)).toBe("changing stable stable");
});

const saved = (sent: boolean): SavedState => ({
  version: 1,
  messages: [{ id: 0, role: "agent", message: "Earlier.", time: "2025-01-01T00:00:00Z" }],
  initial_prompt: "old",
  initial_prompt_sent: sent,
});

test.each([
  ["", true, []],
  ["", false, ["old", "Sure."]],
  ["old", true, []],
  ["new", true, ["new", "Sure."]],
])("with the prompt %j and a saved one that is sent: %s", async (prompt, sent, added) => {
  const { tracker, program, show, texts, events } = scene({ restore: () => saved(sent) });
  program.onEnter = answers("Sure.");
  tracker.setInitialPrompt(prompt);
  expect(tracker.state).toBeUndefined();
  await show(BANNER, 20_000);
  expect(texts()).toEqual(["Earlier.", ...added]);
  expect(tracker.state?.initial_prompt_sent).toBe(true);
  expect(events.filter((event) => event.type === "status" && event.status === "stable")).toHaveLength(1);
});

test("a failed restore and a failed initial prompt are reported", async () => {
  const { tracker, show } = scene({ restore: () => JSON.parse("{") });
  tracker.setInitialPrompt("go");
  await show(BANNER, 30_000);
  expect(tracker.problems.map(({ level, message }) => `${level} ${message}`)).toEqual([
    expect.stringMatching(/^warning Failed to restore previous session: /),
    expect.stringMatching(/^error Failed to send the initial prompt: failed to wait/),
  ]);
});
