import { expect, test } from "vitest";
import { call, modelServer, sandbox } from "../../support/index.js";

const WINDOW = 10_000;
const FILES = 60;
const files = Object.fromEntries(
  Array.from({ length: FILES }, (_, index) => [
    `${index}.txt`,
    `${`file ${index} says hello, `.repeat(4)}\n`.repeat(90),
  ]),
);
const TASK = "Read every file, one by one.";

type Request = { tools: unknown[]; tokens: number; system: string; messages: { text: string }[] };

/** A model that reads `count` files in turn. `adjust` may change its reply. */
function reader(count: number, adjust = (_: Request): object => ({})) {
  let read = 0;
  return (request: Request) => {
    const adjusted = adjust(request);
    if ("status" in adjusted) return adjusted;
    if (request.tools.length === 0) return { text: `Read ${read} files so far.`, ...adjusted };
    return { ...(read < count ? call("read_file", { path: `${read++}.txt` }) : { text: "All read." }), ...adjusted };
  };
}

test.each(["openai-compatible", "anthropic", "openai", "google"])(
  "a turn ten windows long finishes over %s, with the window learned from an overflow",
  async (provider) => {
    const [box, server] = [sandbox(files), await modelServer(reader(FILES), { window: WINDOW })];
    const { code, stdout } = await box.run([...server.args(provider), "-p", TASK]);
    expect({ code, stdout }).toEqual({ code: 0, stdout: "All read.\n" });
    const steps: Request[] = server.requests.filter(({ tools }: Request) => tools.length > 0);
    expect(steps).toHaveLength(FILES + 1);
    expect(steps.reduce((total, { messages }) => total + (messages.at(-1)?.text.length ?? 0) / 4, 0)).toBeGreaterThan(
      WINDOW * 7,
    );
    for (const { messages } of steps) expect(messages[0]?.text).toContain(TASK);
    expect(steps.at(-1)?.messages[0]?.text).toMatch(/Read \d+ files so far/);
  },
);

test.each([
  ["unknown", []],
  ["wrong", ["--set", "compaction.context_window=500000"]],
])("an overflow that names no limit teaches a window that was %s", async (_, args) => {
  const overflow = { status: 400, body: { error: { message: "Too many tokens." } } };
  const server = await modelServer(reader(24, ({ tokens }) => (tokens > 16_000 ? overflow : {})));
  const { stdout } = await sandbox(files).run([...server.args(), ...args, "-p", TASK]);
  expect(stdout).toBe("All read.\n");
  expect(server.requests.filter(({ tokens }: Request) => tokens > 16_000)).toHaveLength(1);
});

test.each([
  ["No usage figures; server truncates silently: an estimate drives compaction", 1, () => null],
  ["a server that counts more than we estimate is believed", 1.8, (input: number) => ({ input, output: 5 })],
])("%s", async (_, scale, usage) => {
  const server = await modelServer(reader(16, ({ tokens }) => ({ usage: usage(Math.round(tokens * scale)) })));
  const { stdout } = await sandbox(files).run([
    ...server.args(),
    "--set",
    "compaction.context_window=20000",
    "-p",
    TASK,
  ]);
  expect(stdout).toBe("All read.\n");
  expect(Math.max(...server.requests.map(({ tokens }: Request) => tokens * scale))).toBeLessThan(20_000);
});

test("Too full to compact: /compact works on a session that is several windows long", async () => {
  const [box, roomy] = [sandbox(files), await modelServer(reader(40))];
  await box.run([...roomy.args(), "-p", TASK]);
  const server = await modelServer(({ tools }: Request) => (tools.length > 0 ? "Still here." : "THE-SUMMARY"), {
    window: WINDOW,
  });
  const clai = await box.shell([...server.args(), "-c"]);
  clai.send("/compact");
  await clai.waitFor(/ [1-4]?\d% of 10k/, { screen: true });
  expect(server.requests[0].messages[0].text).toContain(TASK);
  clai.send("Are you there?");
  await clai.waitFor("Still here.");
  expect(server.requests.at(-1).messages[0].text).toContain("THE-SUMMARY");
});
