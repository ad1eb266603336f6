import { devNull } from "node:os";
import { type Child, type Finding, oneLine, type PluginHost } from "clai";
import { paced, pacer } from "clai/unstable";
import { decodeName, onDisk } from "./names.ts";

interface RunOptions {
  readonly stdin?: string | Buffer;
  readonly settings?: readonly string[];
  /** Exit codes that are no failure. */
  readonly codes?: readonly number[];
}

const SETTINGS = [
  "core.fsmonitor=false",
  `core.hooksPath=${devNull}`,
  "core.fsync=none",
  "gc.auto=0",
  "user.name=clai",
  "user.email=clai@localhost",
];
const STORE_SETTINGS = [
  // With these, a status reads no folder that is unchanged and rewrites little of the index.
  "core.untrackedCache=true",
  "status.showUntrackedFiles=all",
  "core.splitIndex=true",
  "index.version=4",
  "splitIndex.sharedIndexExpire=1.hour.ago",
  "core.logAllRefUpdates=false",
  // Otherwise git holds in memory all of a pack that it has read.
  "core.packedGitWindowSize=4m",
  "core.packedGitLimit=16m",
];

/** Git ran, and failed. */
export class GitError extends Error {}

/** Runs git in a folder, deaf to the user's configuration. With `store`, on that repository and no other. */
export class Git {
  private readonly env: Record<string, string | undefined>;

  constructor(
    private readonly host: PluginHost,
    private readonly folder: string,
    private readonly store?: string,
  ) {
    const inherited = Object.keys(host.env).filter((name) => name.startsWith("GIT_"));
    this.env = {
      ...Object.fromEntries(inherited.map((name) => [name, undefined])),
      GIT_CONFIG_GLOBAL: devNull,
      GIT_CONFIG_NOSYSTEM: "1",
      LC_ALL: "C",
      ...(store && { GIT_DIR: store, GIT_WORK_TREE: folder }),
    };
  }

  async text(args: readonly string[], options?: RunOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().trim();
  }

  /** For output that `-z` parts. */
  async list(args: readonly string[], options?: RunOptions): Promise<string[]> {
    const output = await this.bytes(args, options);
    const items: string[] = [];
    const pause = pacer();
    for (let at = 0, end = output.indexOf(0); end >= 0; at = end + 1, end = output.indexOf(0, at)) {
      items.push(decodeName(output.subarray(at, end)));
      const wait = pause();
      if (wait) await wait;
    }
    return items;
  }

  /** Hands over each blob as it arrives, so that none is held in memory. `take` must read all of its pieces. */
  async eachBlob(
    ids: readonly string[],
    take: (id: string, pieces: AsyncIterable<Buffer>, size: number) => Promise<void>,
  ): Promise<void> {
    if (ids.length === 0) return;
    const child = this.start(["cat-file", "--batch"], { stdin: `${ids.join("\n")}\n` });
    const exited = this.outcome(child, "cat-file");
    // A failure is thrown below, once the reading has ended.
    exited.catch(() => {});
    const reader = new Reader(child.stdout);
    try {
      for await (const id of paced(ids)) {
        const [, , size] = (await reader.line()).split(" ");
        if (size === undefined) continue;
        await take(id, reader.pieces(Number(size)), Number(size));
        await reader.line();
      }
    } catch (error) {
      await child.stop();
      throw error;
    }
    await exited;
  }

  private async bytes(args: readonly string[], options: RunOptions = {}): Promise<Buffer> {
    const child = this.start(args, options);
    const [output] = await Promise.all([child.stdout.toArray(), this.outcome(child, args[0], options.codes)]);
    return Buffer.concat(output);
  }

  private start(args: readonly string[], { stdin, settings = [] }: RunOptions): Child {
    const flags = [...SETTINGS, ...(this.store ? STORE_SETTINGS : []), ...settings].flatMap((one) => ["-c", one]);
    return this.host.spawn("git", [...flags, ...args], { cwd: this.folder, env: this.env, stdin });
  }

  private async outcome(child: Child, name = "", codes: readonly number[] = [0]): Promise<void> {
    const [{ code }, errors] = await Promise.all([child.exited, child.stderr.toArray()]);
    if (code === null) throw new Error(`git ${name} was stopped`);
    if (!codes.includes(code)) throw new GitError(`git ${name} failed: ${oneLine(errors.join(""), 200)}`);
  }
}

/** Reads a stream by lines and by lengths. */
class Reader {
  private readonly chunks: AsyncIterator<Buffer>;
  private held: Buffer = Buffer.alloc(0);

  constructor(stream: AsyncIterable<Buffer>) {
    this.chunks = stream[Symbol.asyncIterator]();
  }

  async line(): Promise<string> {
    while (!this.held.includes("\n")) this.held = Buffer.concat([this.held, await this.next()]);
    return this.cut(this.held.indexOf("\n") + 1)
      .toString()
      .trimEnd();
  }

  async *pieces(length: number): AsyncGenerator<Buffer> {
    for (let left = length; left > 0; ) {
      if (this.held.length === 0) this.held = await this.next();
      const piece = this.cut(left);
      left -= piece.length;
      yield piece;
    }
  }

  private cut(most: number): Buffer {
    const piece = this.held.subarray(0, most);
    this.held = this.held.subarray(piece.length);
    return piece;
  }

  private async next(): Promise<Buffer> {
    const { done, value } = await this.chunks.next();
    if (done) throw new GitError("git cat-file ended early");
    return value;
  }
}

export function nulSeparated(items: readonly string[]): string | Buffer {
  return onDisk(items.map((item) => `${item}\0`).join(""));
}

export async function diagnoseGit(host: PluginHost): Promise<Finding[]> {
  const version = await new Git(host, host.roots.cwd).text(["version"]).catch(() => undefined);
  if (version) return [{ subject: "git", detail: version }];
  return [{ subject: "git", detail: "not found, so /undo covers only what file tools write", fix: "Install git." }];
}
