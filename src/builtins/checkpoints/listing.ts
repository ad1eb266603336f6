import { type BigIntStats, lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { eachPaced } from "clai/unstable";
import { ifInReach, realOf } from "./disk.ts";
import { onDisk } from "./names.ts";

/** A file or a link, with all that git's index notes of it. */
export interface Listed {
  readonly path: string;
  readonly link: boolean;
  readonly mode: number;
  readonly size: number;
  readonly changedSeconds: number;
  readonly changedNanoseconds: number;
  readonly writtenSeconds: number;
  readonly writtenNanoseconds: number;
  readonly device: number;
  readonly inode: number;
  readonly user: number;
  readonly group: number;
}

export interface Listing {
  /** No file was looked at before this moment. */
  readonly startedAt: number;
  readonly files: readonly Listed[];
  /** The paths at which there is no file or link. */
  readonly gone: readonly string[];
}

const SECOND = 1_000_000_000n;

/** Looks at many relative paths as `statOf` would, but asks only once for each folder whether a link leads to it. */
export async function list(root: string, paths: Iterable<string>): Promise<Listing> {
  const startedAt = Date.now();
  const files: Listed[] = [];
  const gone: string[] = [];
  const folders = new Map<string, boolean>();
  const isReal = (name: string): boolean => {
    if (!folders.has(name)) folders.set(name, ifInReach(() => realOf(join(root, name))) === join(root, name));
    return folders.get(name) === true;
  };
  await eachPaced(paths, (path) => {
    const look = () => lstatSync(onDisk(`${root}/${path}`), { bigint: true, throwIfNoEntry: false });
    const stats = isReal(dirname(path)) ? ifInReach(look) : undefined;
    if (stats?.isFile() || stats?.isSymbolicLink()) files.push(listed(path, stats));
    else gone.push(path);
  });
  return { startedAt, files, gone };
}

function listed(path: string, stats: BigIntStats): Listed {
  return {
    path,
    link: stats.isSymbolicLink(),
    mode: Number(stats.mode),
    size: Number(stats.size),
    changedSeconds: Number(stats.ctimeNs / SECOND),
    changedNanoseconds: Number(stats.ctimeNs % SECOND),
    writtenSeconds: Number(stats.mtimeNs / SECOND),
    writtenNanoseconds: Number(stats.mtimeNs % SECOND),
    device: Number(BigInt.asIntN(32, stats.dev)),
    inode: Number(BigInt.asIntN(32, stats.ino)),
    user: Number(stats.uid),
    group: Number(stats.gid),
  };
}
