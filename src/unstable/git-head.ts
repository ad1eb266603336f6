import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";

export interface GitHead {
  /** The branch, or the start of the commit's id. */
  readonly name: string;
  readonly isDetached: boolean;
}

/** Read from the file, since starting git takes milliseconds. Undefined with no repository, or where only git can tell. */
export function readGitHead(top: string): GitHead | undefined {
  try {
    const dotGit = join(top, ".git");
    const pointer = statSync(dotGit).isFile() ? readFileSync(dotGit, "utf8").replace("gitdir:", "").trim() : ".git";
    const file = resolve(top, pointer, "HEAD");
    const head = statSync(file).isFile() ? readFileSync(file, "utf8").trim() : "";
    // With the reftable format, HEAD names a branch that cannot exist, `.invalid`.
    const branch = /^ref: refs\/heads\/([^.].*)$/.exec(head)?.[1];
    const name = branch ?? /^[\da-f]{7}/.exec(head)?.[0];
    return name ? { name, isDetached: !branch } : undefined;
  } catch {
    return undefined;
  }
}
