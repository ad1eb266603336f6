import { dirname, join } from "node:path";
import { ancestors, type PluginHost } from "clai";
import { paced } from "clai/unstable";
import { statOf } from "./disk.ts";
import { Git } from "./git.ts";

/** Up to this many paths are named to git, which spares it listing the whole index. */
const MAX_PATHSPECS = 100;

/**
 * The files among some hidden paths that the user's repositories track all the same, as after `git add -f`.
 * This is the one look at those repositories, and it only reads their indexes.
 */
export async function trackedAmong(host: PluginHost, root: string, hidden: readonly string[]): Promise<string[]> {
  const tracked: string[] = [];
  for (const [prefix, paths] of await byRepository(root, hidden)) {
    const named = paths.length <= MAX_PATHSPECS && paths.every((path) => path.isWellFormed());
    const args = ["ls-files", "-z", "--cached", "--recurse-submodules", "--"];
    const pathspecs = named ? paths.map((path) => `:(literal)${path}`) : [];
    // It fails where there is no repository.
    const files = await new Git(host, join(root, prefix)).list([...args, ...pathspecs]).catch(() => []);
    const wanted = new Set(paths);
    for await (const file of paced(files)) if (isAmong(file, wanted)) tracked.push(prefix + file);
  }
  return tracked;
}

/** Whether a relative path is one of some files, or lies in one of some folders, which end in a slash. */
export function isAmong(path: string, others: ReadonlySet<string>): boolean {
  return others.has(path) || ancestors(dirname(path)).some((folder) => others.has(`${folder}/`));
}

/** Sorts paths under the nested repository that each lies in. The top folder's prefix is empty. */
async function byRepository(root: string, paths: readonly string[]): Promise<Map<string, string[]>> {
  const prefixes = new Map([[".", ""]]);
  const prefixOf = (folder: string): string => {
    const prefix =
      prefixes.get(folder) ?? (statOf(join(root, folder, ".git")) ? `${folder}/` : prefixOf(dirname(folder)));
    prefixes.set(folder, prefix);
    return prefix;
  };
  const sorted = new Map<string, string[]>();
  for await (const path of paced(paths)) {
    const prefix = prefixOf(dirname(path));
    const siblings = sorted.get(prefix) ?? [];
    siblings.push(path.slice(prefix.length));
    sorted.set(prefix, siblings);
  }
  return sorted;
}
