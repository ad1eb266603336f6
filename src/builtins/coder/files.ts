import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { fingerprint, formatBytes, isInside, type PluginHost, revealControls, type ToolCall, z } from "clai";
import { outputFolder } from "./output.ts";

/** The largest file that is read whole. */
export const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** Which paths the tools may use, and what the agent last saw of each file. */
export class Files {
  private readonly seen;

  constructor(private readonly host: PluginHost) {
    this.seen = host.state("seen", "process", z.record(z.string(), z.string()).default({}));
    host.on("session_end", ({ reason }) => (reason === "new" || reason === "resume" ? this.seen.set({}) : undefined));
  }

  /** The real path. Where a link inside the roots leads out of them, the user is offered its target. */
  async resolve(path: string, access: "read" | "write", call: ToolCall): Promise<string> {
    const { roots, ui } = this.host;
    const real = roots.real(path);
    if (access === "read" && (roots.readOutside || isInside(real, roots.real(outputFolder(this.host))))) return real;
    if (!roots.contains(real) && !path.startsWith("~") && roots.contains(resolve(roots.cwd, path))) {
      let folder = real;
      while (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) folder = dirname(folder);
      const prompt = revealControls(
        `${path} is really ${real}, outside the open folders. Open ${folder} to the agent?`,
      );
      const answer = await ui.confirm(prompt, { signal: call.signal });
      if (answer.status === "answered" && answer.value) roots.add(folder);
    }
    return roots.resolve(path, access);
  }

  /** The path that the gate passed, so that a link swapped since then leads nowhere new. */
  approved(call: ToolCall, path: string): string {
    const real = this.host.roots.real(path);
    if (!call.effects.some((effect) => "path" in effect && effect.path === real))
      throw new Error(`${path} now leads somewhere else. Try again.`);
    return real;
  }

  /** Undefined when there is no such file. */
  read(path: string): Buffer | undefined {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) throw new Error(`${path} is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`);
    if (stats.size > MAX_FILE_BYTES)
      throw new Error(`${path} is over ${formatBytes(MAX_FILE_BYTES)}, too large to change this way.`);
    return readFileSync(path);
  }

  remember(path: string, bytes: Buffer): void {
    const recent = Object.entries(this.seen.get())
      .filter(([known]) => known !== path)
      .slice(-2000);
    this.seen.set({ ...Object.fromEntries(recent), [path]: fingerprint(bytes) });
  }

  /** By content, so that a touch or the agent's own edit raises no alarm. */
  checkUnchanged(path: string, bytes: Buffer | undefined): void {
    const known = this.seen.get()[path];
    if (known && bytes && known !== fingerprint(bytes)) {
      throw new Error(
        `${this.host.roots.display(path)} has changed since you read it. Nothing was written. Read it again.`,
      );
    }
  }
}
