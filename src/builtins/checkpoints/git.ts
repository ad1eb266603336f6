import { devNull } from "node:os";
import { type Finding, oneLine, type PluginHost } from "clai";

interface RunOptions {
  readonly stdin?: string;
  readonly settings?: readonly string[];
  /** Exit codes that are no failure. */
  readonly codes?: readonly number[];
}

const SETTINGS = [
  ...["core.fsmonitor=false", `core.hooksPath=${devNull}`, "core.fsync=none", "gc.auto=0"],
  ...["user.name=clai", "user.email=clai@localhost"],
];
/** With these, a status reads no folder that is unchanged and rewrites little of the index. */
const STORE_SETTINGS = [
  ...["core.untrackedCache=true", "status.showUntrackedFiles=all", "core.splitIndex=true", "index.version=4"],
  ...["splitIndex.sharedIndexExpire=1.hour.ago", "core.logAllRefUpdates=false"],
];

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
      ...{ GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1", LC_ALL: "C" },
      ...(store && { GIT_DIR: store, GIT_WORK_TREE: folder }),
    };
  }

  async bytes(args: readonly string[], { stdin, settings = [], codes = [0] }: RunOptions = {}): Promise<Buffer> {
    const flags = [...SETTINGS, ...(this.store ? STORE_SETTINGS : []), ...settings].flatMap((one) => ["-c", one]);
    const child = this.host.spawn("git", [...flags, ...args], { cwd: this.folder, env: this.env, stdin });
    const [{ code }, out, errors] = await Promise.all([child.exited, child.stdout.toArray(), child.stderr.toArray()]);
    if (code === null || !codes.includes(code))
      throw new Error(`git ${args[0]} failed: ${oneLine(Buffer.concat(errors).toString(), 200)}`);
    return Buffer.concat(out);
  }

  async text(args: readonly string[], options?: RunOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().trim();
  }

  /** For output that `-z` parts. */
  async list(args: readonly string[], options?: RunOptions): Promise<string[]> {
    return (await this.bytes(args, options)).toString().split("\0").slice(0, -1);
  }

  async blobs(ids: readonly string[]): Promise<Map<string, Buffer>> {
    const found = new Map<string, Buffer>();
    if (ids.length === 0) return found;
    const output = await this.bytes(["cat-file", "--batch"], { stdin: `${ids.join("\n")}\n` });
    for (let at = 0; at < output.length; ) {
      const start = output.indexOf("\n", at) + 1;
      const [id = "", , size] = output.toString("latin1", at, start - 1).split(" ");
      if (size !== undefined) found.set(id, output.subarray(start, start + Number(size)));
      at = size === undefined ? start : start + Number(size) + 1;
    }
    return found;
  }
}

export function nulSeparated(items: readonly string[]): string {
  return items.map((item) => `${item}\0`).join("");
}

export async function diagnoseGit(host: PluginHost): Promise<Finding[]> {
  const version = await new Git(host, host.roots.cwd).text(["version"]).catch(() => undefined);
  if (version) return [{ subject: "git", detail: version }];
  return [{ subject: "git", detail: "not found, so /undo covers only what file tools write", fix: "Install git." }];
}
