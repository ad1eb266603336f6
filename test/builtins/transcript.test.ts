import { plainText } from "clai";
import { expect, test } from "vitest";
import { Browser } from "../../src/builtins/transcript/browser.ts";
import { Folds } from "../../src/builtins/transcript/folds.ts";
import { call, deferred, modelServer, random, sandbox, shell } from "../support/index.js";

const files = { "a.txt": "alpha inside\n", "b.txt": "beta inside\n" };
const REPLY = "It is **done**.\n\n```js\nconst x = 1;\n```";
const twoReads = () => [
  { text: "Reading both.", ...call("read_file", { path: "a.txt" }) },
  call("read_file", { path: "b.txt" }),
];
const copied = (raw: string) =>
  [...raw.matchAll(/\x1b\]52;c;([^\x07]*)\x07/g)].map(([, data]) => Buffer.from(data, "base64").toString());
const times = (text: string, part: string) => text.split(part).length - 1;

async function afterTurn(later: unknown[] = []) {
  const server = await modelServer([...twoReads(), REPLY, ...later]);
  const clai = await sandbox(files).shell(server.args());
  clai.send("look");
  await clai.waitFor("const x = 1;");
  await clai.idle();
  return clai;
}

async function click(clai, text: string) {
  const row = (await clai.waitFor(text, { screen: true })).split("\n").findIndex((line) => line.includes(text)) + 1;
  clai.type(`\x1b[<0;5;${row}M\x1b[<0;5;${row}m`);
}

test("the footer numbers a running turn's calls, newest first, and alt+N unfolds that one", async () => {
  const hold = deferred();
  const server = await modelServer([...twoReads(), { text: "Done.", hold: hold.promise }]);
  const clai = await sandbox(files).shell(server.args());
  clai.send("look");
  expect(await clai.waitFor("alt+1 read_file b.txt  alt+2 read_file a.txt")).not.toContain("inside");
  clai.press("alt+2");
  expect(await clai.waitFor("alpha inside")).not.toContain("beta inside");
  hold.resolve();
  expect(await clai.idle()).not.toContain("alt+1");
  clai.press("alt+9");
  await clai.waitFor("Nothing to unfold");
});

test("ctrl+o unfolds the latest turn and folds it again, and alt+o unfolds every turn", async () => {
  const clai = await afterTurn([call("read_file", { path: "b.txt" }), "Second."]);
  clai.send("again");
  await clai.waitFor("Second.");
  await clai.idle();
  clai.press("ctrl+o");
  expect(await clai.waitFor("beta inside")).not.toContain("alpha inside");
  clai.press("ctrl+o");
  expect(times(await clai.waitFor((text) => times(text, "▌ again") === 3), "beta inside")).toBe(1);
  clai.press("alt+o");
  expect(await clai.waitFor((text) => times(text, "beta inside") === 3)).toContain("alpha inside");
});

test("/copy sends the reply's source or the whole turn, and /mouse lets a click unfold", async () => {
  const clai = await afterTurn();
  clai.send("/copy");
  await clai.waitFor("Copied the reply");
  clai.send("/copy turn");
  await clai.waitFor("Copied the turn");
  const [reply, turn] = copied(clai.raw);
  expect(reply).toBe(REPLY);
  expect(turn).toMatch(/^look\n\nReading both\.\n\nread_file \{"path":"a.txt"\}\n1\|alpha inside/);
  expect(turn.endsWith(REPLY)).toBe(true);

  expect(clai.terminal.modes.mouseTrackingMode).toBe("none");
  clai.send("/mouse");
  await clai.waitFor("Mouse on");
  clai.press("ctrl+o", "ctrl+o");
  await clai.waitFor((text) => times(text, "▌ look") === 3);
  const rows = clai.screen().split("\n");
  clai.type(`\x1b[<0;5;${rows.findLastIndex((row) => row.includes("read_file a.txt")) + 1}M`);
  expect(times(await clai.waitFor((text) => times(text, "alpha inside") === 2), "beta inside")).toBe(1);
  clai.send("/mouse off");
  await clai.waitFor("Mouse off");
  expect(clai.terminal.modes.mouseTrackingMode).toBe("none");
});

test("the view moves by block, searches folded text, takes clicks, copies, and leaves the screen as it was", async () => {
  const clai = await afterTurn();
  const before = clai.text();
  clai.press("ctrl+r");
  await clai.waitFor("┃ It is done.");
  clai.press("up", "y");
  await clai.waitFor(/┃ │ ✓ read_file b.txt[\s\S]*Copied the block/);
  expect(copied(clai.raw)).toEqual(['read_file {"path":"b.txt"}\n1|beta inside']);
  clai.type("/alpha\r");
  expect(await clai.waitFor(/┃ .*alpha inside[\s\S]*n older/)).not.toContain("beta inside");
  await click(clai, "read_file b.txt");
  await clai.waitFor(/┃ .*beta inside/);
  clai.press("enter");
  await clai.waitFor((text) => !text.includes("beta inside"));
  clai.type("/no (such");
  await clai.waitFor('No block holds "no (such"');
  clai.press("escape", "q");
  await clai.waitFor((text) => text === before);
  await expect.poll(() => clai.terminal.modes.mouseTrackingMode).toBe("none");
});

test("the view follows a live turn", async () => {
  const hold = deferred();
  const long = Array.from({ length: 60 }, (_, line) => `- item ${line}`).join("\n");
  const server = await modelServer([{ ...call("read_file", { path: "a.txt" }), hold: hold.promise }, long]);
  const clai = await sandbox(files).shell(server.args());
  clai.send("look");
  await server.request(0);
  clai.press("ctrl+r");
  await clai.waitFor("following");
  hold.resolve();
  await clai.waitFor("item 59");
  expect(clai.alternate).toBe(true);
  clai.press("g");
  expect(await clai.waitFor("▌ look")).not.toMatch(/following|item 59/);
});

async function browse(count: number) {
  const { ui } = (await shell({ answers: [] })).host;
  for (let index = 0; index < count; index++)
    ui.print(`block ${index}.${"\nmore".repeat(index % 17)}`, { kind: "user" });
  const drawn = new Set();
  const counting = { ...ui, draw: (block, options) => drawn.add(block) && ui.draw(block, options) };
  const browser = new Browser(counting, new Folds(counting), () => {});
  const press = (...names: string[]) => {
    for (const name of names) browser.key({ name, text: name.length === 1 ? name : undefined });
    return browser.draw({ theme: ui.theme, width: 60 } as never, 12).map(plainText);
  };
  press();
  return { press, drawn };
}

test("among 3,000 blocks, only those near the window are drawn", async () => {
  const { press, drawn } = await browse(3000);
  expect(press("g")[0]).toBe("┃ ▌ block 0.");
  expect(press("/", ..."block 1500.", "enter").join("\n")).toMatch(/┃ ▌ .*block 1500\./);
  expect(press("G").at(-1)).toContain("3000/3000 following");
  expect(drawn.size).toBeLessThan(200);
});

test("whatever is pressed, the view fills the screen and its cursor is in sight", async () => {
  const { press } = await browse(40);
  const { pick } = random(5);
  for (let step = 0; step < 2000; step++) {
    const rows = press(pick(["up", "up", "down", "pageup", "pagedown", "enter", "g", "G", "[", "]"]));
    expect(rows).toHaveLength(12);
    expect(rows.join("\n")).toContain("┃");
  }
});

test("a plain drawing has the rows of the coloured one, and no colours", async () => {
  const box = sandbox({
    "~/.config/clai/plugins/probe.ts": `export function activate(host) {
      host.commands.register({ name: "probe", description: "", run() {
        const block = host.ui.blocks.findLast(({ source }) => source.includes("const"));
        const [plain, full] = [true, false].map((plain) => host.ui.draw(block, { width: 30, expanded: true, plain }));
        host.ui.print(JSON.stringify([plain.length === full.length, ...[plain, full].map((rows) => /\\x1b\\[3[0-8][;m]/.test(rows.join()))]));
      } });
    }`,
  });
  const server = await modelServer(["A **long** line that has to be wrapped twice or so.\n\n```ts\nconst a = 1;\n```"]);
  const clai = await box.shell(server.args());
  clai.send("go");
  clai.send("/probe");
  await clai.waitFor("[true,false,true]");
});
