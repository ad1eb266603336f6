import { readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { formatBytes, messageOf, readTextFile } from "clai";
import type { Pace } from "clai/unstable";
import type { Folder } from "./folders.ts";

export interface Found {
  readonly name: string;
  readonly path: string;
  readonly text: string;
}

const DEEPEST_FOLDER = 3;
/** A project's folder is walked before it is trusted, and a few links can make a tree of any size. */
const MAX_ENTRIES = 5000;
const MAX_CHARACTERS = 16 * 1024 * 1024;
/** Listing this many names costs about as much as looking at one file. */
const NAMES_TO_A_VISIT = 20;

/** In the order of their names, so that the list that the model gets never depends on the file system. */
export async function findFiles(
  { path: top, kind, origin }: Folder,
  pace: Pace,
): Promise<{ found: Found[]; problems: string[] }> {
  const found: Found[] = [];
  const problems: string[] = [];
  let entries = 0;
  let characters = 0;
  const isSpent = () => entries > MAX_ENTRIES || characters > MAX_CHARACTERS;

  const read = (name: string, path: string) => {
    const text = readTextFile(path);
    if (text === undefined) throw new Error(`Cannot read ${path}: it is a link that leads nowhere.`);
    characters += text.length;
    found.push({ name, path, text });
  };

  /** `above` holds the real paths of the folders on the way here. A link back to one of them adds nothing. */
  const enter = async (path: string, names: readonly string[], above: readonly string[]) => {
    const real = realpathSync.native(path);
    if (above.includes(real) || (kind !== "skills" && names.length === DEEPEST_FOLDER)) return;
    const inside = readdirSync(path).sort();
    const mayBeSkill = kind === "skills" && (names.length > 0 || origin === "plugin");
    const manifest = mayBeSkill && inside.find((name) => /^skill\.md$/i.test(name));
    entries += Math.floor(inside.length / NAMES_TO_A_VISIT);
    if (manifest) return read(basename(path), join(path, manifest));
    if (names.length === DEEPEST_FOLDER) return;
    for (const name of inside) {
      if (isSpent()) return;
      if (!name.startsWith(".") && name !== "node_modules")
        await visit(join(path, name), [...names, name], [...above, real]);
    }
  };

  const visit = async (path: string, names: readonly string[], above: readonly string[]) => {
    entries++;
    await pace();
    try {
      if (statSync(path).isDirectory()) await enter(path, names, above);
      else if (path === top) read(nameOfLoneFile(path), path);
      else if (kind !== "skills" && /\.md$/i.test(path)) read(names.join(":").slice(0, -".md".length), path);
    } catch (error) {
      const cause = messageOf(error);
      problems.push(cause.startsWith("Cannot read") ? cause : `Cannot read ${path}: ${cause}.`);
    }
  };

  await visit(top, [], []);
  const limits = `about ${MAX_ENTRIES} files and folders, or ${formatBytes(MAX_CHARACTERS)}`;
  if (isSpent()) problems.unshift(`Only part of ${top} is used: the walk stops at ${limits}.`);
  return { found, problems };
}

function nameOfLoneFile(path: string): string {
  const name = basename(path);
  return /^skill\.md$/i.test(name) ? basename(dirname(path)) : name.replace(/\.md$/i, "");
}
