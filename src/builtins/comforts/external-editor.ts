import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type PluginHost, readTextFile } from "clai";

const MAX_BYTES = 40 * 1024 * 1024;
const NOT_FOUND = 127;

export async function editDraft({ ui, env }: PluginHost): Promise<void> {
  const editor = env.VISUAL || env.EDITOR || "vi";
  const folder = mkdtempSync(join(tmpdir(), "clai-draft-"));
  const file = join(folder, "prompt.md");
  writeFileSync(file, `${ui.draft.text}\n`);
  // As for git, the variable is a command line, such as `code --wait`.
  const code = await ui.lend("/bin/sh", ["-c", `${editor} "$1"`, "sh", file]);
  if (code === 0) {
    // If this throws, the error names the file, and the file stays.
    ui.draft.set(readTextFile(file, MAX_BYTES)?.replace(/\n$/, "") ?? ui.draft.text);
  } else {
    const cause = code === NOT_FOUND ? "was not found. Set VISUAL or EDITOR" : `ended with exit code ${code}`;
    ui.print(`${editor} ${cause}. The draft is as it was.`, { kind: "error" });
  }
  rmSync(folder, { recursive: true, force: true });
}
