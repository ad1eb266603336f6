import { expect, test } from "vitest";
import { modelServer, sandbox } from "../../support/index.js";
import { byHand, contents, run, write } from "./scene.ts";

test("a headless run lists its changed files, and the resumed session undoes them", async () => {
  const box = sandbox({ ".gitignore": "*.log\n/app/out\n", "app/a.txt": "old\n" });
  byHand(box, "git init -q");
  const server = await modelServer([run("echo new | tee a.txt b.log out"), write("c.txt", "c"), "Done."]);
  const { stdout } = await box.run([...server.args(), "--approve", "auto", "--json", "-p", "change it"], {
    cwd: box.path("app"),
  });
  expect(JSON.parse(stdout)).toMatchObject({ changed_files: ["a.txt", "c.txt"], problems: [] });

  box.cwd = box.path("app");
  const clai = await box.shell([...server.args(), "-c"]);
  clai.send("/undo");
  await clai.waitFor('Rewind the conversation too, to before "change it"?');
  expect(contents(box.cwd)).toEqual({ "a.txt": "old\n", "b.log": "new\n", out: "new\n" });
  await clai.answer("y");
  await clai.waitFor("❯ change it", { screen: true });
});
