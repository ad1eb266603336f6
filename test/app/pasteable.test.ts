import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { pasteable } from "../../src/app/terminal/pasteable.ts";
import { needs, sandbox } from "../support/index.js";

const WORDS = ["plain", "", "dir C:\\", "a\\\\b", "it's \\'", "a\tb", "$HOME *", "two\nlines", "constructor"];

test.each(["bash", "zsh", "fish"])("%s reads each pasted word as it was", (shell) => {
  if (shell !== "bash") needs(shell);
  const command = `printf '%s|' ${WORDS.map(pasteable).join(" ")}`;
  expect(command).not.toContain("\t");
  expect(execFileSync(shell, ["-c", command], { env: sandbox().env, encoding: "utf8" })).toBe(`${WORDS.join("|")}|`);
});
