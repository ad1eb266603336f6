import { basename, dirname } from "node:path";
import { paced } from "clai/unstable";
import { statOf } from "./disk.ts";
import type { Change } from "./version.ts";

/** The folders that were moved whole, as the moves of their files show. It gives each one's old name by its new. */
export async function renamedFolders(moves: Iterable<Pick<Change, "path" | "from">>): Promise<Map<string, string>> {
  const oldNames = new Map<string, string>();
  for await (const { path, from } of paced(moves)) {
    let now = path;
    let then = from ?? "";
    while (basename(now) === basename(then) && !oldNames.has(dirname(now)) && !statOf(dirname(then))?.isDirectory()) {
      now = dirname(now);
      then = dirname(then);
      oldNames.set(now, then);
    }
  }
  return oldNames;
}
