import { existsSync } from "node:fs";
import { join } from "node:path";

/** One file of instructions. */
export interface Source {
  /** The real path. */
  readonly path: string;
  readonly text: string;
}

/** A folder's `AGENTS.md`, or else its `CLAUDE.md`. */
export function instructionFile(folder: string): string | undefined {
  return ["AGENTS.md", "CLAUDE.md"].map((name) => join(folder, name)).find(existsSync);
}

export function joinSources(sources: readonly Source[]): string {
  return sources.map(({ path, text }) => `<instructions path="${path}">\n${text}\n</instructions>`).join("\n\n");
}
