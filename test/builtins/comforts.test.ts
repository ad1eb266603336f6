import { expect, test } from "vitest";
import { deferred, modelServer, sandbox, shell } from "../support/index.js";

test("/theme colours what is printed from then on, and is kept", async () => {
  const box = sandbox();
  const clai = await box.shell((await modelServer()).args(), { env: { COLORTERM: "truecolor" } });
  clai.send("/theme gruvbx");
  await clai.waitFor(/no theme gruvbx.*gruvbox/);
  expect(clai.raw).not.toContain("38;2;");
  clai.send("/theme gruvbox");
  await clai.waitFor("Theme: gruvbox.");
  expect(clai.raw).toContain("\x1b[38;2;211;134;155mgruvbox");
  expect((await box.run(["set", "theme"])).stdout).toContain("gruvbox");
});

test("a bare /theme is a menu", async () => {
  const clai = await shell({ builtIns: ["comforts"], answers: ["nord"] });
  await clai.send("/theme");
  expect(clai.host.config.get("theme")).toBe("nord");
});

test("/guide names only keys and commands that are there, as they are bound", async () => {
  const clai = await shell({ builtIns: ["comforts"], answers: [], settings: { "keys.external_editor": "alt+z" } });
  await clai.send("/guide");
  expect(clai.printed[0]).toContain("alt+z opens your editor");
  expect(clai.printed[0]).not.toMatch(/\/copy|\/undo|\{/);
});

test("the title says when a turn runs, and is cleared at the end", async () => {
  const hold = deferred();
  const clai = await sandbox().shell((await modelServer([{ text: "Hi.", hold: hold.promise }])).args());
  const title = () => [...clai.raw.matchAll(/\x1b\]2;([^\x07]*)\x07/g)].at(-1)?.[1];
  await expect.poll(title).toBe("clai · project");
  clai.send("hello");
  await expect.poll(title).toBe("… clai · project");
  hold.resolve();
  await expect.poll(title).toBe("clai · project");
  clai.send("/quit");
  await clai.exited;
  expect(title()).toBe("");
});

test("Paste submits early, or only its placeholder is sent: the external editor gets all 50 lines, and the terminal", async () => {
  const box = sandbox({ "my editor.sh": 'cp "$2" seen; printf "editor:"; read -r line; echo "$1 $line" >>"$2"' });
  const server = await modelServer(["ok"]);
  const clai = await box.shell(server.args(), { env: { VISUAL: "sh 'my editor.sh' --wait", EDITOR: "false" } });
  const pasted = Array.from({ length: 50 }, (_, line) => `line ${line}`).join("\n");
  clai.paste(pasted);
  clai.press("ctrl+x");
  await clai.waitFor("editor:");
  clai.send("typed");
  await clai.waitFor("--wait typed");
  clai.press("enter");
  expect((await server.request(0)).messages[0].text).toBe(`${pasted}\n--wait typed`);
  expect(box.read("seen")).toBe(`${pasted}\n`);
});

test("an editor that is missing leaves the draft as it was", async () => {
  const clai = await sandbox().shell((await modelServer()).args(), { env: { EDITOR: "no-such-editor" } });
  clai.type("my draft");
  clai.press("ctrl+x");
  await clai.waitFor(/no-such-editor was not found\. Set VISUAL or EDITOR[\s\S]*❯ my draft/);
});
