import { pacer } from "clai/unstable";
import { gitModeOf, type IndexEntry } from "./git-index.ts";
import { MAX_OBJECT_BYTES, type ObjectId, type Packs } from "./packs.ts";

interface Tree {
  /** Undefined when it is too large, or holds a tree that is. Git then makes it from the index. */
  readonly id: ObjectId | undefined;
  /** The first entry that is not in it. */
  readonly end: number;
  /** Its part of the index's cache of trees, after its name. */
  readonly cache: string;
}

/** Packs a tree for each folder of some sorted entries, where git would write a file for each. Returns their cache. */
export async function addTrees(packs: Packs, entries: readonly IndexEntry[]): Promise<string> {
  const pause = pacer();
  const add = async (start: number, prefix: string): Promise<Tree> => {
    let content = "";
    let isWhole = true;
    const caches: string[] = [];
    let end = start;
    for (let entry = entries[end]; entry?.name.startsWith(prefix); entry = entries[end]) {
      const wait = pause();
      if (wait) await wait;
      const slash = entry.name.indexOf("/", prefix.length);
      if (slash < 0) {
        content += `${gitModeOf(entry.file).toString(8)} ${entry.name.slice(prefix.length)}\0${entry.id}`;
        end++;
        continue;
      }
      const name = entry.name.slice(prefix.length, slash);
      const inner = await add(end, `${prefix}${name}/`);
      content += `40000 ${name}\0${inner.id}`;
      isWhole &&= inner.id !== undefined;
      caches.push(name + inner.cache);
      end = inner.end;
    }
    if (packs.isFull) await packs.flush();
    const fits = isWhole && content.length <= MAX_OBJECT_BYTES;
    const id = fits ? packs.add("tree", packs.content.write(content, "latin1")) : undefined;
    return { id, end, cache: `\0${fits ? end - start : -1} ${caches.length}\n${id ?? ""}${caches.join("")}` };
  };
  return (await add(0, "")).cache;
}
