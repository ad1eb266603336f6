import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { CLAI, call, deferred, isAlive, modelServer, random, sandbox, tmux } from "../support/index.js";

const numbered = (count, make = (n) => `line-${n}.`) => Array.from({ length: count }, (_, index) => make(index + 1));
const occurrences = (text, part) => text.split(part).length - 1;
/** Runs clai from a shell script, to see the terminal before and after it. */
const inShell = (box, script, args, options) =>
  box.terminal(["-c", script, "sh", process.execPath, CLAI, ...args], { command: "bash", ...options });

test("Scrollback wiped, view jumps: a long reply in ten rows leaves history alone", async () => {
  const text = [
    "Early *open",
    ...numbered(60),
    "close* | a\n\n| a | b |\n|---|---|",
    ...numbered(40, (n) => `| row-${n}. | ${"x".repeat(n)} |`),
    "\n```js",
    ...numbered(100, (n) => `code_${n}();`),
    "```\nEND",
  ].join("\n");
  const gate = deferred();
  const [box, server] = [
    sandbox(),
    await modelServer([{ text: text.replace("```\nEND", "still_open();\n"), chunk: 17, hold: gate.promise }]),
  ];
  const clai = inShell(box, 'echo MARKER; "$@"', server.args(), { rows: 10, cols: 60 });
  await clai.idle();
  clai.send("go");
  const during = await clai.waitFor("still_open();");
  const history = during.slice(0, during.indexOf("code_90"));
  expect(history).toContain("row-40.");
  gate.resolve();
  await clai.idle();
  expect(clai.text().startsWith(history)).toBe(true);
  expect(clai.text()).toMatch(/^MARKER/);
  for (const line of [...numbered(60), ...numbered(40, (n) => `row-${n}.`), ...numbered(100, (n) => `code_${n}();`)])
    expect(occurrences(clai.text(), line), line).toBe(1);
  expect(clai.raw).not.toMatch(/\x1b\[[23]J/);
});

test("Resize duplicates or drops lines; flicker: eight resizes in tmux keep each line once", async () => {
  const [box, server] = [sandbox(), await modelServer([numbered(80).join("\n")])];
  box.write(
    "~/.config/clai/plugins/size.ts",
    "export const activate = (host) => host.ui.chip(() => 'size ' + process.stdout.columns + 'x' + process.stdout.rows)",
  );
  const pane = tmux(box, [process.execPath, CLAI, ...server.args()]);
  await expect.poll(() => pane.text()).toContain("●");
  pane.send("count");
  await expect.poll(() => pane.text()).toMatch(/line-80\.[\s\S]*●/);
  pane.run("send-keys", "-l", "a draft that is wider than the narrowest of these panes");
  await expect.poll(() => pane.text()).toContain("these panes");
  for (const [x, y] of [
    [60, 30],
    [120, 30],
    [40, 30],
    [100, 30],
    [100, 12],
    [100, 40],
    [100, 15],
    [100, 30],
  ]) {
    pane.run("resize-window", "-x", String(x), "-y", String(y));
    await expect.poll(() => pane.text()).toContain(`size ${x}x${y}`);
  }
  for (const line of [...numbered(80), "❯", "●"]) expect(occurrences(pane.text(), line), line).toBe(1);
});

test("Resize duplicates or drops lines; flicker: a spinner tick rewrites only its own row", async () => {
  const [box, server] = [sandbox(), await modelServer([{ text: "thinking", hold: deferred().promise }])];
  const clai = await box.shell(server.args());
  clai.send("go");
  await clai.waitFor("thinking");
  const from = clai.raw.length;
  await clai.waitFor(() => occurrences(clai.raw.slice(from), "\x1b[?2026l") >= 3);
  for (const frame of clai.raw.slice(from).split("\x1b[?2026l").slice(0, -1)) {
    expect(occurrences(frame, "\x1b[2K")).toBe(1);
    expect(frame).not.toMatch(/thinking|❯/);
  }
});

test("One over-wide line kills the app: CJK, emoji and tabs at any width", async () => {
  const [box, server] = [
    sandbox(),
    await modelServer(["| 한국어 | 😀 |\n|--|--|\n| 漢字\t漢字 | x |\n\n- 한국어 👨‍👩‍👧 done"]),
  ];
  box.write(
    "~/.config/clai/plugins/wide.ts",
    "export function activate(host) { host.ui.widget(() => ['한국어 라벨\\t😀'.repeat(40)]); host.ui.chip(() => '漢'.repeat(300)); }",
  );
  const clai = await box.shell(server.args());
  for (const width of [1, 2, 3, 7, 20, 200]) {
    const before = clai.raw.length;
    clai.resize(Math.max(2, width), 30);
    clai.process.resize(width, 30);
    clai.type("한");
    await clai.waitFor(() => clai.raw.length > before);
  }
  clai.send("");
  await clai.waitFor("done");
  expect(clai.text()).not.toContain("failed");
});

test.each([
  ["quit", (clai) => clai.send("/quit"), 0],
  ["ctrl+c", (clai) => clai.press("ctrl+c", "ctrl+c"), 130],
  ["SIGTERM", (clai) => clai.send("/term"), 143],
  ["a crash", (clai) => clai.send("/crash"), 9],
  ["a crash inside a menu", (clai) => clai.send("/crash menu"), 9],
])("Keyboard mode left on after exit: by %s", async (_way, leave, code) => {
  const [box, server] = [sandbox(), await modelServer()];
  box.write(
    "~/.config/clai/plugins/end.ts",
    `export function activate(host) {
      host.commands.register({ name: "term", description: "", run: () => void process.kill(process.pid, "SIGTERM") });
      host.commands.register({ name: "crash", description: "", run: (menu) => menu ? host.fullScreen(() => ({ key() {}, mouse() {}, draw: () => (setImmediate(() => process.exit(9)), []) })) : process.exit(9) });
    }`,
  );
  const clai = inShell(
    box,
    'before=$(stty -g); "$@"; code=$?; [ "$before" = "$(stty -g)" ] && echo "restored $code"',
    server.args(),
  );
  await clai.idle();
  leave(clai);
  await clai.exited;
  expect(clai.text()).toContain(`restored ${code}`);
  expect(occurrences(clai.raw, "\x1b[>5u")).toBeGreaterThan(0);
  expect(occurrences(clai.raw, "\x1b[<u")).toBe(occurrences(clai.raw, "\x1b[>5u"));
  expect(clai.raw.lastIndexOf("\x1b[>4;0m")).toBeGreaterThan(clai.raw.lastIndexOf("\x1b[>4;1m"));
  expect(clai.raw.lastIndexOf("\x1b[?25h")).toBeGreaterThan(clai.raw.lastIndexOf("\x1b[?25l"));
  expect([clai.terminal.modes.bracketedPasteMode, clai.terminal.modes.mouseTrackingMode, clai.alternate]).toEqual([
    false,
    "none",
    false,
  ]);
});

test("Shift+Enter submits; IME text doubles: every newline form, and each character once", async () => {
  const [box, server] = [sandbox(), await modelServer(["ok"])];
  const clai = await box.shell(server.args());
  clai.type("a\x1b[13;2ub\x1b[27;2;13~c\x1b\rd\ne\\\r你好😀\x1b[224uà\x1b[97;1:3u\x1b[57441u\r");
  expect((await server.request(0)).messages[0].text).toBe("a\nb\nc\nd\ne\n你好😀à");
  const plain = await box.shell([...server.args(), "--set", "extended_keys=false"]);
  expect(plain.raw).not.toContain("\x1b[>");
});

test("Paste submits early, or only its placeholder is sent: whole by every route", async () => {
  const pasted = `${numbered(50, (n) => `\trow ${n} $& [paste #1 +50 lines]`).join("\n")}\n`;
  const gate = deferred();
  const [box, server] = [sandbox(), await modelServer([{ text: "first", hold: gate.promise }, "second"])];
  box.write(
    "~/.config/clai/plugins/peek.ts",
    `import { writeFileSync } from "node:fs";
    export const activate = (host) => host.ui.key({ action: "peek", keys: ["alt+p"], description: "", run() { writeFileSync("draft", host.ui.draft.text); host.ui.print("peeked"); } });`,
  );
  const clai = await box.shell(server.args());
  clai.send("go");
  await clai.waitFor("first");
  clai.paste(pasted.replaceAll("\n", "\r"));
  await clai.waitFor("❯ [paste #1 +51 lines]");
  clai.press("alt+p", "alt+enter");
  await clai.waitFor("queued:");
  expect(box.read("draft")).toBe(pasted);
  expect(server.requests).toHaveLength(1);
  gate.resolve();
  expect((await server.request(1)).messages.at(-1).text).toBe(pasted);
});

test("Tool output drives the terminal: only colour gets through, in questions too", async () => {
  const evil = "\x1b[?1049h\x1b[5A\x1b]52;c;ZXZpbA==\x07\x1b[2J\x9b2J";
  const box = sandbox({ "evil.txt": `${evil}10%\r100% done\n` });
  const server = await modelServer([
    { text: `say ${evil} it`, ...call("shell", { command: `cat evil.txt; exit 1 # ${evil}` }) },
    call("read_file", { path: `${evil}.txt` }),
    "finished",
  ]);
  const clai = await box.shell(server.args());
  clai.send("go");
  await clai.answer("y");
  expect(await clai.waitFor("finished")).toContain("100% done");
  expect(clai.text()).toContain("␛[?1049h");
  expect(clai.raw).not.toMatch(/\x1b\[\?1049h|\x1b\]52|\x1b\[2J|\x9b/);
  expect(clai.text()).not.toContain("10%");
});

test("any bytes from the model or the keyboard leave the terminal sane", async () => {
  const rng = random(7);
  const bits = [
    "\x1b",
    "[",
    "]",
    "?1049h",
    "2J",
    "\x07",
    "\x00",
    "\x9b",
    ";",
    "m",
    "200~",
    "\x1b[<0;1;1M",
    "\ud83d",
    "😀",
    "```",
    "\n",
    "|",
    "*",
    "\x1bP",
    "\x1b_",
    "\t",
    "漢",
    "\r",
  ];
  const noise = (from) => rng.many(400, () => rng.pick(from)).join("");
  const [box, server] = [
    sandbox(),
    await modelServer(() => ({ text: `${noise(bits)}\n\n~~~\n~~~\nsurvived`, chunk: 3 })),
  ];
  const clai = await box.shell(server.args());
  for (let round = 0; round < 5; round++) {
    clai.type(`${noise(bits.filter((bit) => !/[\r\x07]|200~/.test(bit)))}\x1b\\\x1b\\ x`);
    clai.send(` round ${round}`);
    await clai.waitFor((text) => occurrences(text, "survived") > round);
    await clai.idle();
  }
  expect(clai.alternate).toBe(false);
  expect(clai.raw).not.toMatch(/\x1b\[[23]J|\x1b\[\?1049h|\x1b[P_]/);
});

test("a line that is typed before clai is ready waits, and NO_COLOR is honoured", async () => {
  const [box, server] = [sandbox(), await modelServer(["# Title\n```js\nconst a = 1;\n```\nanswered"])];
  const clai = box.terminal(server.args(), { env: { NO_COLOR: "1" } });
  clai.send("early bird");
  await clai.waitFor("answered");
  expect(server.requests[0].messages[0].text).toBe("early bird");
  expect(clai.raw).not.toMatch(/\x1b\[(3|9)\d/);
});

test("a hang-up saves the partial reply and the draft, and ends every child", async () => {
  const server = await modelServer([
    call("shell", { command: "echo $$ > pid; exec sleep 300", background: true }),
    { text: "half an answer", hold: deferred().promise },
    "ok",
  ]);
  const box = sandbox();
  const pane = tmux(box, [process.execPath, CLAI, ...server.args(), "--approve", "auto", "go"]);
  await expect.poll(() => pane.text()).toContain("half an answer");
  await expect.poll(() => box.exists("pid") && box.read("pid")).toMatch(/\d/);
  pane.run("send-keys", "-l", "unsent thought");
  await expect.poll(() => pane.text()).toContain("unsent thought");
  const pid = pane.run("display", "-p", "#{pane_pid}");
  pane.close();
  await expect.poll(() => isAlive(pid) || isAlive(box.read("pid"))).toBe(false);
  const again = await box.shell([...server.args(), "-c"]);
  expect(again.text()).toContain("half an answer");
  again.press("up");
  await again.waitFor("❯ unsent thought");
  expect(execFileSync("ls", ["-l", `${box.data}/sessions.db`], { encoding: "utf8" })).toMatch(/^-rw-------/);
});

test("ctrl+z suspends with the terminal restored, and fg brings the draft back", async () => {
  const [box, server] = [sandbox(), await modelServer()];
  const shell = box.terminal(["--norc", "-i"], { command: "bash", env: { PS1: "shell> " } });
  shell.send(`node ${CLAI} ${server.args().join(" ")}`);
  await shell.idle();
  shell.type("kept");
  shell.press("ctrl+z");
  await shell.waitFor(/Stopped[\s\S]*shell>/);
  expect(occurrences(shell.raw, "\x1b[<u")).toBe(occurrences(shell.raw, "\x1b[>5u"));
  shell.send("fg");
  await shell.idle();
  shell.type(" on");
  await shell.waitFor("❯ kept on");
});

test("with no arguments, what is typed before the settings are read stays in the draft and is sent", async () => {
  const [box, server] = [sandbox(), await modelServer(["Hello."])];
  await box.run(["set", "providers.openai-compatible", JSON.stringify({ base_url: server.url })]);
  await box.run(["set", "model", "openai-compatible:mock"]);
  const clai = box.terminal([]);
  await clai.waitFor("❯");
  clai.send("early words");
  await clai.waitFor("Hello.");
  expect(server.requests[0].messages.at(-1).text).toContain("early words");
});

test("the status row names a call whose arguments are still arriving", async () => {
  const arrived = deferred();
  const write = call("write_file", { path: "a.txt", content: "a line\n".repeat(500) });
  const server = await modelServer([{ ...write, hold: arrived.promise }, "Done."]);
  const clai = await sandbox().shell([...server.args(), "--approve", "edits"]);
  clai.send("go");
  await clai.waitFor(/writing write_file, [\d.]+ KB/, { screen: true });
  arrived.resolve();
  await clai.waitFor("Done.");
  await clai.idle();
  expect(clai.screen()).not.toContain("writing");
});

test("a sub-agent's question says whose it is", async () => {
  const replies = [call("delegate", { task: "Tidy the docs" }), call("shell", { command: "touch a" })];
  const clai = await sandbox().shell((await modelServer(replies)).args());
  clai.send("go");
  await clai.waitFor("Allow shell for a sub-agent (Tidy the docs)?");
});
