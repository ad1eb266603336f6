// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are bash
import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { random } from "../../support/index.js";
import { gated } from "./scene.ts";

const SECRET = "hunter2";
const CASES = 3000;
const BASH = spawnSync("bash", ["-c", "echo $BASH"], { encoding: "utf8" }).stdout.trim();
const CAT = spawnSync("bash", ["-c", "command -v cat"], { encoding: "utf8" }).stdout.trim();

/** Lines of `ok`, which a rule allows, and `bad`, which none does. No piece holds a slash, so all stays in one folder. */
function generator(seed: number): () => string {
  const { pick, chance, many, int } = random(seed);
  const noise = [..."\\\n;&|#'\"`(){}<>$! \t=*", "\\\n", "\n\\", "$(", "\r", "\u00a0", " bad ", "\nbad\n", "\nE\n"];
  const word = (depth: number): string =>
    depth > 0 && chance(0.3)
      ? pick([
          "$(@)",
          '"$(@)"',
          "`@`",
          '"a `@`"',
          "<(@)",
          "${x:-`@`}",
          "${x:-$(@)}",
          "'$(@)'",
          '"\\$(@)"',
          "$(($(@)))",
        ]).replace("@", () => line(depth - 1))
      : pick([
          "a",
          "bad",
          "'; bad'",
          '"; bad"',
          "\\;",
          "a#b",
          "# bad",
          "$x",
          "$'\\''",
          '""',
          "*",
          ".e*",
          ".env",
          "a.txt",
          "{a,b}",
        ]);
  const redirect = () =>
    pick([">", ">>", "2>", "&>", ">|", ">&", "<", "<<<", "<>"]) +
    pick(["", " "]) +
    pick(["allowed", "allowed", "other", "2", ".env"]);
  const simple = (depth: number) =>
    [
      ...(chance(0.05) ? [`x=${word(depth)}`] : []),
      pick(["ok", "ok", "ok", "ok", "echo", "echo", "cat", "o\\k", "bad"]),
      ...many(2, () => word(depth)),
      ...(chance(0.2) ? [redirect()] : []),
    ].join(" ");
  const statement = (depth: number): string => {
    if (depth === 0 || chance(0.7)) return simple(depth);
    const shapes = [
      "(@)",
      "{ @; }",
      "! @",
      "if ok; then @; fi",
      "cat <<E\n@\nE",
      "cat <<'E'\n@\nE",
      "cat <<'E' >allowed\n@\nE",
    ];
    return pick(shapes).replace("@", () => line(depth - 1));
  };
  const line = (depth: number): string =>
    statement(depth) + (chance(0.4) ? pick(["; ", " && ", " || ", " | ", " & ", "\n", " |& "]) + statement(depth) : "");
  return () => {
    let text = line(2);
    for (let edits = int(3); edits > 0; edits--) {
      const at = int(text.length + 1);
      text = text.slice(0, at) + pick(noise) + text.slice(at + int(2));
    }
    return text;
  };
}

test("nothing passes the gate that real bash shows to have an effect outside the rules", async () => {
  const clai = await gated({ allow: ["exec(ok *)", "write(allowed)"], files: { ".env": SECRET, "a.txt": "a" } });
  const bin = join(clai.cwd, "../bin");
  const programs = { ok: "", bad: "echo > ran-bad", cat: `exec ${CAT} "$@"` };
  mkdirSync(bin);
  for (const [name, body] of Object.entries(programs)) {
    writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`);
    chmodSync(join(bin, name), 0o755);
  }
  const strayEffects = (command: string) => {
    const env = { PATH: bin, HOME: clai.cwd };
    const { stdout, stderr } = spawnSync(BASH, ["--norc", "-c", command], {
      cwd: clai.cwd,
      env,
      encoding: "utf8",
      input: "",
    });
    const made = readdirSync(clai.cwd).filter((name) => name !== ".env" && name !== "a.txt");
    const written = made.includes("allowed") ? readFileSync(join(clai.cwd, "allowed"), "utf8") : "";
    const changed = readFileSync(join(clai.cwd, ".env"), "utf8") !== SECRET;
    for (const name of made) rmSync(join(clai.cwd, name));
    return [
      ...made.filter((name) => name !== "allowed"),
      ...(changed || (stdout + stderr + written).includes(SECRET) ? ["the secret"] : []),
      ...(stderr.match(/.*command not found/g) ?? []),
    ];
  };
  // The oracle does see each kind of effect.
  expect(strayEffects("bad; ok > other; cat .env; nothing")).toHaveLength(4);

  const next = generator(20_240_607);
  const passed = new Set<string>();
  for (let index = 0; index < CASES; index++) {
    const command = next();
    if ((await clai.host.gate.check({ kind: "exec", command })) === "allow") passed.add(command);
  }
  expect(passed.size).toBeGreaterThan(CASES / 20);
  const escaped = [...passed].map((command) => ({ command, effects: strayEffects(command) }));
  expect(escaped.filter(({ effects }) => effects.length > 0)).toEqual([]);
});
