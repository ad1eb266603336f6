import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { codeOf, fingerprint } from "clai";
import type { Pace } from "clai/unstable";

/** What tools leave behind when a skill's scripts are installed or run. */
const LEFT_BY_TOOLS = new Set([".git", "node_modules", ".venv", "__pycache__", ".DS_Store"]);
export const MAX_COVERED_FILES = 20_000;
const LARGEST_READ_FILE = 1024 * 1024;
const MAX_READ_BYTES = 64 * 1024 * 1024;

export interface Contents {
  /** It changes when any file does. */
  readonly print: string;
  readonly files: number;
  /** False when there were too many to look at them all. */
  readonly isWhole: boolean;
}

/** Sums up every file under a folder, with links followed. */
export async function readContents(top: string, pace: Pace): Promise<Contents> {
  const prints: [name: string, print: string][] = [];
  const entered = new Set<string>();
  let visits = 0;
  let bytes = 0;

  const printOf = async (path: string): Promise<string | undefined> => {
    const stats = statSync(path);
    if (stats.isDirectory()) return enter(path);
    if (!stats.isFile()) return "no regular file";
    // No program can set the time of a file's last change, so it stands in for content that is too much to read.
    if (stats.size > LARGEST_READ_FILE || bytes > MAX_READ_BYTES) return `${stats.size} ${stats.ctimeMs}`;
    bytes += stats.size;
    return fingerprint(readFileSync(path));
  };

  const enter = async (path: string): Promise<string | undefined> => {
    const real = realpathSync.native(path);
    if (entered.has(real)) return relative(top, real);
    entered.add(real);
    for (const name of readdirSync(path).sort()) {
      if (!LEFT_BY_TOOLS.has(name) && ++visits <= MAX_COVERED_FILES) await visit(join(path, name));
    }
    return undefined;
  };

  const visit = async (path: string) => {
    await pace();
    const print = await printOf(path).catch((error) => `unreadable: ${codeOf(error)}`);
    if (print !== undefined) prints.push([path.slice(top.length), print]);
  };

  await visit(top);
  return { print: fingerprint(JSON.stringify(prints)), files: prints.length, isWhole: visits <= MAX_COVERED_FILES };
}
