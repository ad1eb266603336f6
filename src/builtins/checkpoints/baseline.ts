import { accessSync, constants, existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fingerprint, formatBytes, type PluginHost, writeFileSafely } from "clai";
import { excludesFor } from "./excludes.ts";
import { Git, nulSeparated } from "./git.ts";
import { PrivateModes } from "./private-modes.ts";
import { statOf } from "./store.ts";

/** A file as a commit has it. */
export interface Entry {
  readonly mode: string;
  readonly blob: string;
}

export interface Status {
  readonly commit: string | undefined;
  /** The paths that differ from the commit, each with what the commit has there. */
  readonly paths: Map<string, Entry | undefined>;
  /** Folders that hold a repository of their own, which git does not look into. */
  readonly repositories: string[];
}

const LIMITS = { files: 250_000, bytes: 2 * 1024 ** 3 };
/** One entry in the index makes git treat a nested repository as a plain folder. It names no real file. */
const PLACEHOLDER = ".clai-checkpoint-placeholder";
/** The work tree's own attributes would convert line ends and run filters. */
const ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding\n";
const STALE_LOCK_MS = 120_000;
const MANY_FILES = 500;

/** A private git repository that holds a recent copy of a folder, so that `git status` can say what differs now. */
export class Baseline {
  readonly git: Git;
  private readonly folder: string;

  constructor(
    private readonly host: PluginHost,
    readonly root: string,
    storeFolder: string,
    readonly maxBytes: number,
  ) {
    this.folder = join(storeFolder, "baselines", fingerprint(root));
    this.git = new Git(host, root, this.folder);
  }

  async open(): Promise<void> {
    const attributes = join(this.folder, "info/attributes");
    if (!existsSync(attributes)) {
      mkdirSync(this.folder, { recursive: true });
      await this.git.text(["init", "--quiet", "--template="]);
      writeFileSafely(attributes, ATTRIBUTES);
    }
    writeFileSafely(join(this.folder, "info/exclude"), excludesFor(this.host, this.root));
    const lock = join(this.folder, "index.lock");
    if (Date.now() - (statOf(lock)?.mtimeMs ?? Infinity) > STALE_LOCK_MS) rmSync(lock, { force: true });
  }

  async status(): Promise<Status> {
    const lines = await this.git.list(["status", "--porcelain=v2", "--branch", "-z", "--no-renames", "-uall"]);
    const status: Status = {
      commit: lines.map((line) => /^# branch\.oid (\w+)$/.exec(line)?.[1]).find(Boolean),
      paths: new Map(),
      repositories: [],
    };
    for (const line of lines) {
      const [, mode, blob, tracked] = /^1 \S+ \S+ (\d+) \d+ \d+ (\w+) \w+ (.*)$/s.exec(line) ?? [];
      const path = tracked ?? (line.startsWith("? ") ? line.slice(2) : undefined);
      if (path === undefined || path.endsWith(PLACEHOLDER)) continue;
      if (path.endsWith("/")) status.repositories.push(path);
      else status.paths.set(path, entry(mode, blob) ?? status.paths.get(path));
    }
    return status;
  }

  /** What an earlier commit has where a later one differs. Another clai in this folder may have made the later. */
  async between(earlier: string, later: string): Promise<Map<string, Entry | undefined>> {
    const fields = await this.git.list(["diff-tree", "-r", "-z", "--no-renames", earlier, later]);
    const paths = new Map<string, Entry | undefined>();
    for (let at = 0; at < fields.length; at += 2) {
      const [mode, , blob] = fields[at]?.slice(1).split(" ") ?? [];
      if (!fields[at + 1]?.endsWith(PLACEHOLDER)) paths.set(fields[at + 1] ?? "", entry(mode, blob));
    }
    return paths;
  }

  async enter(repositories: readonly string[]): Promise<void> {
    const empty = await this.git.text(["hash-object", "-w", "--stdin"], { stdin: "" });
    const entries = repositories.map((folder) => `100644 ${empty}\t${folder}${PLACEHOLDER}`);
    await this.git.text(["update-index", "-z", "--index-info"], { stdin: nulSeparated(entries) });
  }

  /** Makes a new commit with these paths as they are now. Large and unreadable files stay out of it. */
  async absorb(differing: readonly string[]): Promise<void> {
    if (differing.length > LIMITS.files) throw new TooLarge(`it holds over ${LIMITS.files} files`);
    const paths = [...new Set([...differing, ...(await this.trackedThoughIgnored())])];
    const [present, gone]: [string[], string[]] = [[], []];
    const modes = this.privateModes();
    let bytes = 0;
    for (const [index, path] of paths.entries()) {
      // Keys and the spinner get their turn.
      if (index % MANY_FILES === 0) await new Promise(setImmediate);
      const stats = statOf(join(this.root, path));
      modes.note(path, stats?.mode);
      if (!stats || !(stats.isFile() || stats.isSymbolicLink())) gone.push(path);
      else if (stats.size <= this.maxBytes && (stats.isSymbolicLink() || isReadable(join(this.root, path)))) {
        present.push(path);
        bytes += stats.size;
      }
    }
    if (bytes > LIMITS.bytes) throw new TooLarge(`it holds over ${formatBytes(LIMITS.bytes)}`);
    await this.git.text(["update-index", "--force-remove", "-z", "--stdin"], { stdin: nulSeparated(gone) });
    await this.git.text(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
      stdin: nulSeparated(present),
      settings: present.length > MANY_FILES ? await this.intoOnePack() : [],
    });
    modes.save();
    const commit = await this.git.text(["commit-tree", "-m", "baseline", await this.git.text(["write-tree"])]);
    await this.git.text(["update-ref", "HEAD", commit]);
  }

  privateModes(): PrivateModes {
    return new PrivateModes(join(this.folder, "private-modes"));
  }

  async ignored(paths: readonly string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    // The `./` keeps a name that starts with a colon from being read as a pattern.
    const options = { stdin: nulSeparated(paths.map((path) => `./${path}`)), codes: [0, 1] };
    return (await this.git.list(["check-ignore", "--no-index", "-z", "--stdin"], options)).map((path) => path.slice(2));
  }

  /** The one look at the user's own repository. It reads the index, and fails where there is none. */
  private trackedThoughIgnored(): Promise<string[]> {
    const rules = ["--exclude-standard", `--exclude-from=${join(this.folder, "info/exclude")}`];
    return new Git(this.host, this.root).list(["ls-files", "-z", "--cached", "--ignored", ...rules]).catch(() => []);
  }

  /** Quicker and far smaller than loose objects. Before 2.37, git would make a pack of each file. */
  private async intoOnePack(): Promise<string[]> {
    const [major = 0, minor = 0] = (await this.git.text(["version"])).match(/\d+/g)?.map(Number) ?? [];
    return major > 2 || minor >= 37 ? ["core.bigFileThreshold=1", "pack.compression=1"] : [];
  }
}

export class TooLarge extends Error {}

function entry(mode: string | undefined, blob: string | undefined): Entry | undefined {
  return mode && blob && mode !== "000000" ? { mode, blob } : undefined;
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
