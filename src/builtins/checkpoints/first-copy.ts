// Git needs ten seconds and more to take in 50,000 files, so a folder's first copy is written here, in git's formats.
// Every byte is read from the folder. Borrowing from the user's repository would be quicker still, but its objects may
// differ from the files, and the very command that the copy guards may delete them.
import * as fs from "node:fs";
import { join } from "node:path";
import { eachPaced } from "clai/unstable";
import { isDiskFull, removeFile } from "./disk.ts";
import { type IndexEntry, indexOf } from "./git-index.ts";
import type { Listed } from "./listing.ts";
import { onDisk } from "./names.ts";
import { MAX_OBJECT_BYTES, Packs } from "./packs.ts";
import { addTrees } from "./trees.ts";

/** Names that some file system may take for `.git`. Git knows which of them to refuse. */
const LIKE_DOT_GIT = /\.git(?![\w-])|git~1|[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/i;
const ASCII = /^[ -~]*$/;
/** The coarsest that a file system keeps times. */
const TICK_MS = 2000;
/** The disk must have this many times the copy's size free, since an undo needs room too. */
const HEADROOM = 4;

/**
 * Copies files into a repository that has no commit, and replaces its index with one of them.
 * Returns those that are left for git: links, very large files, odd names, and what could not be read as it was listed.
 * On a disk that is nearly full that is all of them, since git compresses.
 */
export async function firstCopy(
  root: string,
  repository: string,
  files: readonly Listed[],
  listedAt: number,
): Promise<Listed[]> {
  const { bavail, bsize } = await fs.promises.statfs(repository);
  if (bavail * bsize < HEADROOM * files.reduce((sum, { size }) => sum + size, 0)) return [...files];
  const packs = new Packs(join(repository, "objects/pack"));
  const entries: IndexEntry[] = [];
  const left: Listed[] = [];
  const user = process.geteuid?.();
  try {
    await eachPaced(files, (file) => {
      const isPlain = !file.link && file.size <= MAX_OBJECT_BYTES && !LIKE_DOT_GIT.test(file.path);
      if (isPlain && read(root, file, packs.content, file.user === user))
        entries.push({ name: bytesOf(file.path), file, id: packs.add("blob", file.size) });
      else left.push(file);
      return packs.isFull ? packs.flush() : undefined;
    });
    entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    const trees = await addTrees(packs, entries);
    const [index] = await Promise.all([indexOf(entries, trees), packs.close()]);
    await writeIndex(repository, index, listedAt);
  } catch (error) {
    await packs.abandon();
    // A quota does not show in the free space.
    if (isDiskFull(error)) return [...files];
    throw error;
  }
  return left;
}

/** Whether the file could be read, and had the size that was listed. */
function read(root: string, { path, size }: Listed, into: Buffer, isOwn: boolean): boolean {
  const { O_NOFOLLOW, O_NONBLOCK, O_NOATIME } = fs.constants;
  let descriptor: number | undefined;
  try {
    // It may have become a link or a pipe. Only its owner may spare the disk a new access time.
    descriptor = fs.openSync(onDisk(`${root}/${path}`), O_NOFOLLOW | O_NONBLOCK | (isOwn ? O_NOATIME : 0));
    return fs.readSync(descriptor, into, 0, size + 1, 0) === size;
  } catch {
    return false;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

function bytesOf(path: string): string {
  return ASCII.test(path) ? path : Buffer.from(onDisk(path)).toString("latin1");
}

/**
 * Git trusts a file's size and times only if they are older than the index. Dating the index from before the listing
 * makes git read again any file that could have changed since without its times showing it.
 */
async function writeIndex(repository: string, index: Buffer, listedAt: number): Promise<void> {
  const temporary = join(repository, "index.lock");
  const time = new Date(listedAt - TICK_MS);
  try {
    await fs.promises.writeFile(temporary, index);
    await fs.promises.utimes(temporary, time, time);
    await fs.promises.rename(temporary, join(repository, "index"));
  } finally {
    removeFile(temporary);
  }
}
