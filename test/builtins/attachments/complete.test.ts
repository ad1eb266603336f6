import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PathCompleter } from "../../../src/builtins/attachments/complete.ts";
import { modelServer, sandbox, shell } from "../../support/index.js";

const files = {
  ".gitignore": "build/\n",
  "build/user-controller.js": "",
  "src/server/user-controller.ts": "controls users",
  "src/main.ts": "",
  "my docs/read me.md": "spaced text",
};

async function completer(given = files) {
  const clai = await shell({ files: given, replies: ["ok"] });
  const paths = new PathCompleter(clai.host);
  return { clai, complete: async (typed: string) => (await paths.complete(typed)).map(({ text }) => text) };
}

test("completion is fuzzy, opens folders, quotes spaces, and skips what git ignores unless it is spelt out", async () => {
  const { complete } = await completer();
  expect(await complete("")).toEqual(["@build/", '@"my docs/', "@src/"]);
  expect(await complete("usrctl")).toEqual(["@src/server/user-controller.ts "]);
  expect(await complete("src/")).toEqual(["@src/main.ts ", "@src/server/"]);
  expect(await complete("server/")).toContain("@src/server/user-controller.ts ");
  expect(await complete("README")).toEqual(['@"my docs/read me.md" ']);
  expect(await complete("build/u")).toEqual(["@build/user-controller.js "]);
  expect([await complete("../"), await complete("zzz")]).toEqual([[], []]);
});

test("a file that a turn made is found afterwards", async () => {
  const { clai, complete } = await completer();
  expect(await complete("fresh")).toEqual([]);
  writeFileSync(join(clai.cwd, "src/fresh.ts"), "");
  await clai.send("go");
  await expect.poll(() => complete("fresh")).toEqual(["@src/fresh.ts "]);
});

test("a good match deep in the tree beats many loose ones", async () => {
  const loose = Array.from({ length: 400 }, (_, index) => [`c/a/r/t${index}`, ""]);
  const { complete } = await completer({ ...Object.fromEntries(loose), "packages/shop/lib/model/cart.ts": "" });
  expect((await complete("cart"))[0]).toBe("@packages/shop/lib/model/cart.ts ");
});

test("tab completes @ in the editor, and the files are sent", async () => {
  const server = await modelServer(["ok"]);
  const clai = await sandbox(files).shell(server.args());
  clai.type("see @usrctl");
  await clai.waitFor("› src/server/user-controller.ts");
  clai.press("tab");
  clai.type("@my");
  await clai.waitFor("› my docs/");
  clai.press("tab");
  await clai.waitFor("› my docs/read me.md");
  clai.press("tab", "enter");
  expect((await server.request(0)).messages[0].text).toMatch(/controls users[\s\S]*spaced text/);
});
