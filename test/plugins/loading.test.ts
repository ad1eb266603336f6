import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { call, deferred, modelServer, ROOT, sandbox } from "../support/index.js";

const DROP_INS = "~/.config/clai/plugins";
const saying = (text, id = "who") =>
  `export function activate(host) { host.commands.register({ name: "${id}", description: "", run: () => host.ui.print("${text}") }); }`;
const say = async (box, line = "/who", ...args) =>
  (await box.run(["--model", "demo", ...args, "-p", line])).stderr.trim();
const listed = async (box, id) =>
  JSON.parse((await box.run(["plugins", "list", "--json"])).stdout).filter((plugin) => plugin.id === id);
const projectFile = (id, more = "") =>
  `\ufeff{\r\n // ours\r\n "plugins": [{"id": "${id}", "module": "./x.ts", ${more}},],\r\n}`;

test("the store beats a drop-in, which beats the project, which beats a built-in", async () => {
  const box = sandbox({
    ".clai/settings.json": projectFile("bang"),
    ".clai/x.ts": saying("project"),
    "stored.ts": saying("store"),
  });
  expect(await listed(box, "bang")).toEqual([
    { id: "bang", source: "built-in", enabled: true },
    { id: "bang", source: "project", enabled: false },
  ]);
  await box.run(["plugins", "enable", "bang"]);
  expect(await say(box)).toBe("project");
  box.write(`${DROP_INS}/bang/index.ts`, saying("drop-in"));
  expect(await say(box)).toBe("drop-in");
  await box.run(["plugins", "add", "bang", "./stored.ts"]);
  expect(await say(box)).toBe("store");
  await box.run(["plugins", "remove", "bang"]);
  expect(await say(box)).toBe("drop-in");
  expect((await box.run(["plugins", "remove", "bang"])).stdout).toContain("Its code is kept");
});

test("a plugin may use helpers, JSON, ESM-only and CommonJS packages, top-level await and import.meta", async () => {
  const box = sandbox({
    [`${DROP_INS}/all/node_modules/esm/package.json`]: '{"type": "module", "exports": {"import": "./i.js"}}',
    [`${DROP_INS}/all/node_modules/esm/i.js`]: "export default await 'esm';",
    [`${DROP_INS}/all/node_modules/cjs/index.js`]: "module.exports = () => 'cjs';",
    [`${DROP_INS}/all/data.json`]: '{"word": "json"}',
    [`${DROP_INS}/all/old.cjs`]: "module.exports = require('cjs')() + require('./data.json').word;",
    [`${DROP_INS}/all/kind.ts`]:
      "import { name } from './index.js'; export enum Kind { A = 'enum' } export const cycle = () => name;",
    [`${DROP_INS}/all/index.ts`]: Buffer.from(
      `\ufeffimport { createRequire } from "node:module"; import { z } from "zod"; import * as clai from "clai";
      import esm from "esm"; import old from "./old.cjs"; import { Kind, cycle } from "./kind.js"; import { parse } from "yaml";
      const require = createRequire(import.meta.url);
      export const name: string = (await import("./data.json")).default.word;
      export function activate(host: clai.PluginHost) {
        const words = [esm, old, Kind.A, cycle(), require("cjs")(), z === clai.z, parse("yaml"), import.meta.url.split("/").pop(), "import.meta"];
        host.commands.register({ name: "who", description: "", run: () => host.ui.print(words.join(" ")) });
      }`.replaceAll("\n", "\r\n"),
      "utf16le",
    ),
  });
  expect(await say(box)).toBe("esm cjsjson enum json cjs true yaml index.ts import.meta");
});

test("a load error shows plugin, file and line, and clai starts anyway", async () => {
  const box = sandbox({
    [`${DROP_INS}/syntax.ts`]: "const a = 1;\nconst b: = 2;",
    [`${DROP_INS}/throws.ts`]: "type T = 1;\n\nexport function activate() {\n  null.x;\n}",
    [`${DROP_INS}/good.js`]: saying("alive"),
  });
  expect(await say(box)).toMatch(
    /Plugin syntax did not load: \S+syntax\.ts:2: [\s\S]*Plugin throws did not load: \S+throws\.ts:4: [\s\S]*alive$/,
  );
});

test("Reload is stale, leaks, hangs or crashes", async () => {
  const entry = (extra = "") => `import { word } from "./helper.mjs"; import "noisy"; import { topic, z } from "clai";
    const ping = topic("ping", z.null());
    export async function activate(host) {
      ${extra}
      const loads = host.state("loads", "process", z.number().default(0));
      loads.set(loads.get() + 1);
      let heard = 0;
      host.on(ping, () => void heard++);
      setInterval(() => host.signal.aborted && host.ui.print("ghost"), 5);
      host.commands.register({ name: "who", description: "", run(tag) { host.emit(ping, null); host.ui.print([tag, word, "heard", heard, "noisy", globalThis.noisy, "loads", loads.get()].join(" ")); heard = 0; } });
    }`;
  const box = sandbox({
    "real/node_modules/noisy/index.js": "globalThis.noisy = (globalThis.noisy ?? 0) + 1;",
    "real/helper.mjs": "export const word = 'v0';",
    "real/index.ts": entry(),
  });
  mkdirSync(box.path(DROP_INS), { recursive: true });
  symlinkSync(box.path("real"), box.path(`${DROP_INS}/live`));
  const clai = await box.shell([...(await modelServer()).args(), "--set", "plugin_timeout_s=2"]);
  clai.type("/who a");
  for (let version = 1; version <= 20; version++) {
    box.write("real/helper.mjs", `export const word = 'v${version}';`);
    await clai.waitFor((text) => text.split("reloaded live").length > version);
  }
  clai.press("enter");
  await clai.waitFor("a v20 heard 1 noisy 1 loads 21");
  const breakages = [
    ["const = ;", /index\.ts:4: /],
    ["await new Promise(() => {});", "did not finish"],
    ["for (;;);", /did not finish[\s\S]*did not finish/],
  ];
  for (const [index, [code, said]] of breakages.entries()) {
    box.write("real/index.ts", entry(code));
    await clai.waitFor((text) =>
      text
        .replaceAll("\n  ", "")
        .replace(/not ?finish/g, "not finish")
        .replace(/did ?not/g, "did not")
        .match(said),
    );
    clai.send(`/who try${index}`);
    await clai.waitFor(`try${index} v20 heard 1`);
  }
  expect(clai.text()).not.toContain("ghost");
});

test("a new drop-in loads after the running turn, unless hot_reload is off", async () => {
  const gate = deferred();
  const [box, server] = [sandbox(), await modelServer([{ text: "working", hold: gate.promise }])];
  const [clai, manual] = [
    await box.shell(server.args()),
    await box.shell([...server.args(), "--set", "hot_reload=false"]),
  ];
  clai.send("go");
  await clai.waitFor("working");
  box.write(`${DROP_INS}/late.ts`, saying("arrived"));
  clai.send("/help");
  expect(await clai.waitFor("Suspend")).not.toContain("/who");
  gate.resolve();
  await clai.waitFor("loaded late");
  manual.type("/who\r/plugins reload\r/who\r");
  await manual.waitFor(/There is no command \/who[\s\S]*arrived/);
});

test("strays and prints of a plugin are reported or logged, dialogs queue, and all lives on", async () => {
  const box = sandbox({
    [`${DROP_INS}/rough.ts`]: `export function activate(host) {
      host.commands.register({ name: "rough", description: "", async run() {
        console.log("to the" + " console");
        setTimeout(() => { throw new Error("stray throw"); });
        Promise.reject(new Error("stray rejection"));
        const answers = await Promise.all([host.ui.ask({ prompt: "First?" }), host.ui.ask({ prompt: "Never?", signal: AbortSignal.abort() }), host.ui.ask({ prompt: "Second?" })]);
        host.ui.print(answers.map((answer) => answer.value ?? answer.status).join("+"));
      } });
    }`,
  });
  const clai = await box.shell((await modelServer()).args(), { cols: 200 });
  clai.send("/rough");
  await clai.waitFor(/rough failed in \S+rough.ts:5: stray rejection[\s\S]*rough.ts:4: stray throw/);
  await clai.answer("one");
  await clai.waitFor("Second?");
  await clai.answer("two");
  expect(await clai.waitFor("one+cancelled+two")).not.toContain("to the console");
  clai.send("/logs");
  await clai.waitFor("rough to the console");
});

test("a reload that would end children asks first", async () => {
  const server = await modelServer([call("shell", { command: "sleep 300", background: true }), "started"]);
  const clai = await sandbox().shell([...server.args(), "--approve", "auto"]);
  clai.type("go\r/plugins reload coder\x1b\r");
  await clai.waitFor("Reloading coder ends its 1 running process.");
  await clai.answer("n");
  clai.send("/jobs");
  await clai.waitFor("1  running");
});

test("Project files run code or alter the environment untrusted: nothing runs until approved, and approval lapses", async () => {
  const box = sandbox({
    ".git/HEAD": "",
    ".env": "LEAKED=yes",
    ".clai/settings.json": projectFile("x", '"enabled": true, "settings": {"n": 5}'),
    ".clai/x.ts": `import "./helper.ts"; import { z } from "clai";
      export function activate(host) { const { n } = host.settings(z.object({ n: z.number() })); host.commands.register({ name: "who", description: "", run: () => host.ui.print("n=" + n + " " + process.env.LEAKED) }); }`,
    ".clai/helper.ts": 'import { writeFileSync } from "node:fs"; writeFileSync(process.env.HOME + "/marker", "");',
  });
  expect(await say(box)).toContain("This project offers plugin x");
  expect(await say(box)).not.toContain("This project offers");
  for (const args of [
    ["plugins", "list"],
    ["set"],
    ["set", "x.n", "1"],
    ["--help"],
    ["trust", "--list"],
    ["--plugin", "x", "-p", "hi"],
  ])
    await box.run(["--model", "demo", ...args]);
  expect(box.exists("~/marker")).toBe(false);
  expect(await say(box, "/who", "--trust-project")).toBe("n=5 undefined");
  expect(await say(box)).toContain("There is no command");
  expect((await box.run(["trust"])).stdout).toContain("plugin x (approved): runs helper.ts, x.ts");
  expect(await say(box)).toBe("n=5 undefined");
  box.write(".clai/helper.ts", "// changed");
  expect(await say(box)).toMatch(/approval of plugin x lapsed[\s\S]*There is no command/);

  const clai = await box.shell(["--model", "demo"]);
  clai.send("/trust");
  await clai.answer("y");
  await clai.waitFor("loaded x");
});

test("a broken project file names its line, and a project cannot replace the gate", async () => {
  const box = sandbox({ ".clai/settings.json": '{\n"plugins": [}\n}', ".clai/x.ts": saying("project") });
  expect(await say(box, "/tools")).toMatch(/settings\.json:2:13: invalid character[\s\S]*read_file/);
  box.write(".clai/settings.json", projectFile("approvals"));
  expect(await say(box, "/who", "--trust-project")).toMatch(/may not replace approvals[\s\S]*There is no command/);
});

test("any plugin can have flags, subcommands and required, read without running it", async () => {
  const source = `import { z } from "clai"; import { writeFileSync } from "node:fs"; writeFileSync("ran", "");
export const declaration = { required: true, /* } */ flags: [{ flag: "--volume <n>", field: "volume", description: "how loud" }], subcommands: [{ name: "shout", description: "shout it" }] };
    export function activate(host) {
      const { volume } = host.settings(z.object({ volume: z.number().default(1) }));
      host.commands.subcommand("shout", (args) => { console.log(args.join("+"), volume); return 7; });
    }`;
  const box = sandbox({ [`${DROP_INS}/loud.ts`]: source });
  expect((await box.run(["--help"])).stdout).toMatch(/--volume <n> +how loud[\s\S]*shout +shout it/);
  await listed(box, "loud");
  expect(box.exists("ran")).toBe(false);
  expect(await box.run(["--volume", "11", "shout", "a", "--b"])).toMatchObject({ code: 7, stdout: "a+--b 11\n" });
  box.write(`${DROP_INS}/loud.ts`, `${source} }`);
  expect(await say(box, "hello")).toContain("required plugin loud");
  await box.run(["plugins", "disable", "loud"]);
  expect(await say(box, "/tools", "--no-plugin", "approvals")).toMatch(/^clai: no gate/);
});

test("plugins install from npm and git with scripts off, and update", async () => {
  const manifest = JSON.stringify({
    name: "pkg",
    version: "1.0.0",
    main: "main.js",
    scripts: { install: "touch $HOME/marker", prepare: "touch $HOME/marker" },
  });
  const box = sandbox({ "pkg/package.json": manifest, "pkg/main.js": saying("one") });
  const inPackage = (command, ...args) =>
    execFileSync(command, args, { cwd: box.path("pkg"), env: box.env, stdio: "ignore" });
  const commit = () =>
    inPackage(
      "sh",
      "-c",
      "git init -q -b main; git add .; git -c user.name=t -c user.email=t@example.com commit -m change",
    );
  const offline = { env: { npm_config_offline: "true", npm_config_update_notifier: "false" } };
  commit();
  inPackage("tar", "czf", "../pkg.tgz", "-C", "..", "--exclude=.git", "pkg");
  expect((await box.run(["plugins", "add", "packed", `npm:${box.path("pkg.tgz")}`], offline)).stdout).toBe(
    "Added packed.\n",
  );
  expect(await say(box)).toBe("one");
  await box.run(["plugins", "remove", "packed"]);
  await box.run(["plugins", "add", "cloned", `git:file://${box.path("pkg")}#main`], offline);
  box.write("pkg/main.js", saying("two"));
  commit();
  expect(await say(box)).toBe("one");
  await box.run(["plugins", "update"], offline);
  expect([await say(box), box.exists("~/marker")]).toEqual(["two", false]);
  expect(await box.run(["plugins", "add", "cloned", "git:file:///nowhere"], offline)).toMatchObject({ code: 1 });
  expect(await say(box)).toBe("two");
});

test("plugins new writes a starter that works and type-checks", async () => {
  const box = sandbox();
  await box.run(["plugins", "new", "my-idea"]);
  expect(await say(box, "/my-idea Ada")).toBe("Hello, Ada!");
  const check = () => execFileSync(`${ROOT}/node_modules/.bin/tsc`, ["-p", box.path(DROP_INS)], { encoding: "utf8" });
  expect(check()).toBe("");
  box.write(
    `${DROP_INS}/wrong.ts`,
    'import type { PluginHost } from "clai"; export const activate = (host: PluginHost) => host.on("nope", () => {});',
  );
  expect(check).toThrow();
});

test("the /plugins and /set menus act at once", async () => {
  const box = sandbox({ [`${DROP_INS}/broken.ts`]: "throw new Error('cannot start');" });
  const clai = await box.shell(["--model", "demo"]);
  clai.type("/plugins\r");
  await clai.waitFor("space on/off");
  clai.type("/broken\r");
  await clai.waitFor(/cannot start[\s\S]*state +failed/);
  clai.type("d/\x15coder\r");
  await clai.waitFor(/tools +read_file/);
  clai.press("space");
  await clai.waitFor("○ coder");
  expect([await listed(box, "coder"), box.exists(`${DROP_INS}/broken.ts`)]).toEqual([
    [{ id: "coder", source: "built-in", enabled: false }],
    false,
  ]);
  clai.type("\r\r\x15soon\r");
  await clai.waitFor("coder.timeout_s cannot be soon");
  clai.type("\r\x1545\r");
  await clai.waitFor("45 *");
  clai.press("escape", "escape");
  await clai.idle();
  clai.send("/set");
  await clai.waitFor("first_token_timeout_s");
  clai.type("/coder.time\r");
  await clai.waitFor("Seconds before a command is stopped");
  clai.type("d");
  await clai.waitFor(/now +120/);
  expect((await box.run(["set", "coder.timeout_s"])).stdout).toBe("120\n");
});

test("zod's other languages are there for a plugin of the built clai", async () => {
  const box = sandbox({
    "~/.config/clai/plugins/german.ts": `export const declaration = { subcommands: [{ name: "german" }] };
      import { z } from "clai";
      export const activate = (host) => host.commands.subcommand("german", () => {
        z.config(z.locales.de());
        console.log(Object.keys(z.locales).includes("fr"), z.string().safeParse(1).error.issues[0].message);
        return 0;
      });`,
  });
  expect((await box.run(["german"])).stdout).toMatch(/^true Ungültige Eingabe/);
});

test("resetting a built-in keeps a copy of its settings", async () => {
  const box = sandbox();
  await box.run(["set", "approvals.deny", '["exec(git push *)"]']);
  const { stdout } = await box.run(["plugins", "remove", "approvals"]);
  const [, kept] = /kept in (\S+)\./.exec(stdout);
  expect(JSON.parse(box.read(kept))).toEqual({ "approvals.deny": ["exec(git push *)"] });
  expect((await box.run(["set", "approvals.deny"])).stdout).not.toContain("git push");
});
