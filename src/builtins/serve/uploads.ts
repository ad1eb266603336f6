import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Refusal } from "./problem.ts";

const MAX_NAME_BYTES = 255;

/** Files that clients hand to the program. They last as long as the server does. */
export class Uploads {
  private root: string | undefined;

  async add(file: File): Promise<string> {
    const name = file.name.split(/[/\\]/).at(-1) ?? "";
    if (/^\.{0,2}$|[\0-\x1f]/.test(name) || Buffer.byteLength(name) > MAX_NAME_BYTES)
      throw new Refusal(400, `the file needs a name of at most ${MAX_NAME_BYTES} bytes, with no control characters`);
    const bytes = Buffer.from(await file.arrayBuffer());
    this.root ??= mkdtempSync(join(tmpdir(), "clai-uploads-"));
    const folder = join(this.root, createHash("sha256").update(bytes).digest("hex").slice(0, 16));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, name), bytes);
    return join(folder, name);
  }

  remove(): void {
    if (this.root) rmSync(this.root, { recursive: true, force: true });
  }
}
