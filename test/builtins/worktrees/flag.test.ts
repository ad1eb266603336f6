import { expect, test } from "vitest";
import { call, modelServer, needs, sandbox } from "../../support/index.js";
import { git } from "../approvals/scene.ts";
import { repository } from "./scene.ts";

const write = call("write_file", { path: "b.txt", content: "new\n" });

test("from a sub-folder, the run works in that folder of the worktree, and --continue goes on there", async () => {
  const box = repository({ "src/a.txt": "" });
  const server = await modelServer([write, "Written.", "Still here."]);
  const run = (...args) =>
    box.run([...server.args(), "--approve", "edits", "--worktree", "fix", ...args], { cwd: box.path("src") });
  const first = await run("-p", "Write it");
  const [path] = box.worktrees();
  expect(first).toMatchObject({ code: 0, stdout: "Written.\n", stderr: expect.stringContaining(`kept at ${path}`) });
  expect(box.read(`${path}/src/b.txt`)).toBe("new\n");
  expect(box.sh("git status --short --ignored")).toBe("");
  expect(box.branches()).toBe("worktree-fix");

  expect(JSON.parse((await run("--continue", "--json", "-p", "More")).stdout)).toMatchObject({ problems: [] });
  expect(JSON.stringify(server.requests[2].messages)).toContain("Write it");
  expect(box.worktrees()).toEqual([path]);
});

test("in a terminal, an unchanged one is removed at the end, and the printed command resumes in it", async () => {
  const box = repository();
  const server = await modelServer(["Hello.", "Again.", "Elsewhere."]);
  const clai = await box.shell([...server.args(), "--worktree", "look"]);
  clai.send("Remember me");
  await clai.waitFor("Hello.");
  clai.send("/quit");
  await clai.waitFor("had no changes, and is removed");
  await clai.exited;
  expect(box.branches()).toBe("");

  const [, words] = /Resume with: clai --model \S+ --base-url \S+ (--worktree look --resume \S+)/.exec(
    clai.text().replaceAll(/\s+/g, " "),
  );
  const resumed = await box.run([...server.args(), ...words.split(" "), "-p", "More"]);
  expect(resumed).toMatchObject({ code: 0, stderr: expect.not.stringContaining("This session was") });
  expect(server.requests[1].system).toMatch(/Working folder: \S+\/look /);

  const astray = await box.run([...server.args(), ...words.split(" ").slice(2), "-p", "More"]);
  expect(astray.stderr).toContain("This session was in the worktree look");
  expect(JSON.stringify(server.requests[2].messages)).toContain("You have left the worktree look");
});

test("in the sandbox, a commit works and the user's tree cannot be written", async () => {
  needs("bwrap");
  const box = repository();
  const command = `touch b.txt ${box.path("planted")}; git add -A && git commit -qm boxed`;
  const server = await modelServer([call("shell", { command }), "Done."]);
  const { code, stderr } = await box.run([...server.args(), "--approve", "sandbox", "--worktree", "x", "-p", "go"]);
  expect(code).toBe(0);
  expect(stderr).toContain("git merge worktree-x");
  expect(box.sh("git log -1 --format=%s worktree-x")).toBe("boxed");
  expect(box.exists("planted")).toBe(false);
});

test("after kill -9, the next start keeps and names the worktree with work, and removes the one without", async () => {
  const box = repository();
  const hang = call("shell", { command: "echo waiting; sleep 600" });
  for (const [name, script] of Object.entries({ busy: [write, hang], idle: [hang] })) {
    const server = await modelServer(script);
    const { child, done } = box.start([...server.args(), "--approve", "auto", "--worktree", name, "-p", "go"]);
    await server.request(script.length - 1);
    child.kill("SIGKILL");
    const { stderr } = await done;
    expect(stderr.includes("An earlier run was cut short. The worktree busy is kept")).toBe(name === "idle");
  }
  await box.run([...(await modelServer(["Hi."])).args(), "-p", "hi"]);
  expect(box.branches()).toBe("worktree-busy");
  expect(box.worktrees().map((path) => box.read(`${path}/b.txt`))).toEqual(["new\n"]);
});

test("a worktree is not removed from under another clai", async () => {
  const box = repository();
  const server = await modelServer(["Hi."]);
  await box.shell([...server.args(), "--worktree", "shared"]);
  const { stderr } = await box.run([...server.args(), "--worktree", "shared", "-p", "hi"]);
  expect(stderr).toContain("another clai works there");
  expect(box.worktrees()).toHaveLength(1);
});

test("a branch or a worktree of that name that clai did not make is used, and left", async () => {
  const box = repository();
  box.sh("git branch worktree-old; git worktree add -q -b worktree-theirs ../theirs");
  const server = await modelServer(["Hi.", "Hi."]);
  for (const name of ["old", "theirs"]) await box.run([...server.args(), "--worktree", name, "-p", "hi"]);
  expect(server.requests[1].system).toContain(`Working folder: ${box.path("~/theirs")}`);
  expect(box.branches()).toBe("worktree-old\nworktree-theirs");
  expect(box.worktrees()).toEqual([box.path("~/theirs")]);
});

test("what is trusted in the repository holds there, and a plugin's path is read from where the user stood", async () => {
  const plugin = (word: string) => `export default { instructions: "Say ${word}." };`;
  const declaration = JSON.stringify({ plugins: [{ id: "team", module: "./team.ts" }] });
  const box = repository({ ".clai/settings.json": declaration, ".clai/team.ts": plugin("team") });
  box.write("mine.ts", plugin("mine"));
  await box.run(["trust"]);
  const server = await modelServer(["Hi.", "Hi."]);
  await box.run([...server.args(), "--plugin", "./mine.ts", "--worktree", "x", "-p", "hi"]);
  expect(server.requests[0].system).toContain("Say team.");
  expect(server.requests[0].system).toContain("Say mine.");

  box.sh(
    `git switch -qc worktree-changed; echo '${plugin("other")}' > .clai/team.ts; git commit -qam x; git switch -q -`,
  );
  await box.run([...server.args(), "--worktree", "changed", "-p", "hi"]);
  expect(server.requests[1].system).not.toContain("Say other.");
});

test("--root inside the project opens the worktree's folder, not the user's", async () => {
  const box = repository();
  const server = await modelServer([call("write_file", { path: box.path("b.txt"), content: "" }), write, "Done."]);
  await box.run([...server.args(), "--approve", "auto", "--root", box.cwd, "--worktree", "x", "-p", "go"]);
  expect(box.exists("b.txt")).toBe(false);
  expect(box.exists(`${box.worktrees()[0]}/b.txt`)).toBe(true);
});

test("what guards the user's tree guards it from the worktree: a rule by its full path, and the hiding of secrets", async () => {
  needs("bwrap");
  const box = repository({ "private/p.txt": "denied-text\n" });
  box.write("deep/.env", "TOKEN=secret-text\n");
  const command = `cat a.txt; cd ${box.cwd}; cat deep/.e"$(echo nv)"`;
  const server = await modelServer([call("read_file", { path: "private/p.txt" }), call("shell", { command }), "Done."]);
  const flags = ["--approve", "sandbox", "--deny", `read(${box.path("private")}/**)`, "--worktree", "x"];
  await box.run([...server.args(), ...flags, "-p", "go"]);
  const [read, ran] = server.requests.slice(1).map(({ messages }) => messages.at(-1).text);
  expect(read).toContain("deny rule");
  expect(ran).toMatch(/^one/);
  expect(ran).not.toContain("secret-text");
});

test("a plugin of the user's keeps its own --worktree", async () => {
  const box = repository();
  box.write(
    "~/.config/clai/plugins/mine.ts",
    `import { z } from "clai";
export const declaration = { flags: [{ flag: "--worktree <name>", field: "name", description: "Mine" }] };
export const activate = (host) => void host.add({ instructions: "Mine: " + host.settings(z.object({ name: z.string() })).name });`,
  );
  const server = await modelServer(["Hi."]);
  await box.run([...server.args(), "--worktree", "x", "-p", "hi"]);
  expect(server.requests[0].system).toContain("Mine: x");
  expect(server.requests[0].system).toContain(`Working folder: ${box.cwd}`);
});

function withoutCommit() {
  const box = sandbox();
  git(box.cwd, "init");
  return box;
}

test.each([
  [sandbox, ["--worktree", "x", "-p", "hi"], "needs a git repository"],
  [withoutCommit, ["--worktree", "x", "-p", "hi"], "has none yet"],
  [repository, ["--worktree", "../x", "-p", "hi"], "cannot name a worktree"],
  [repository, ["--worktree", "x", "--continue", "-p", "hi"], "no session to resume"],
  [repository, ["acp", "--worktree", "x"], "does not take --worktree"],
])("a start that cannot be exits 2, says why and leaves nothing: %#", async (scene, args, words) => {
  const box = scene();
  const server = await modelServer([]);
  expect(await box.run([...server.args(), ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
  expect(box.exists(".git/worktrees/x")).toBe(false);
});
