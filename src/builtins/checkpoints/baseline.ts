import { existsSync, mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { fingerprint, formatBytes, type PluginHost, writeFileSafely } from "clai";
import { eachPaced, paced } from "clai/unstable";
import { isDiskFull, removeFile } from "./disk.ts";
import { excludesFor } from "./excludes.ts";
import { firstCopy } from "./first-copy.ts";
import { Git, GitError, nulSeparated } from "./git.ts";
import { list } from "./listing.ts";
import { withLock } from "./lock.ts";
import { isReadable, type Store } from "./store.ts";
import { UnusualModes } from "./unusual-modes.ts";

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
  /** Those that git was made to look into. */
  readonly entered: string[];
}

const LIMITS = { files: 250_000, bytes: 2 * 1024 ** 3 };
/** One entry in the index makes git treat a nested repository as a plain folder. It names no real file. */
const PLACEHOLDER = ".clai-checkpoint-placeholder";
/** The work tree's own attributes would convert line ends and run filters. */
const ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding\n";
/** Every repository knows this tree. */
const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const MANY_FILES = 500;

/** A private git repository that holds a recent copy of a folder, so that `git status` can say what differs now. */
export class Baseline {
  /** For what reads only the repository, and so works when the folder is gone. */
  readonly objects: Git;
  private readonly git: Git;
  private readonly folder: string;

  constructor(
    private readonly host: PluginHost,
    readonly root: string,
    private readonly store: Store,
  ) {
    this.folder = join(store.folder, "baselines", fingerprint(root));
    this.git = new Git(host, root, this.folder);
    this.objects = new Git(host, store.folder, this.folder);
  }

  /**
   * Does some work while no other clai uses the repository. If git fails, the work is tried again with a new index,
   * and with `mayStartAfresh` then in a new repository. That comes last, as other open turns need the old commits.
   */
  use<Result>(work: () => Promise<Result>, { mayStartAfresh = false } = {}): Promise<Result> {
    const attempt = async (repairs: readonly (() => Promise<void>)[]): Promise<Result> => {
      try {
        // A git that was killed leaves these behind.
        for (const lock of ["index.lock", "HEAD.lock", "refs/heads/master.lock"]) removeFile(join(this.folder, lock));
        return await work();
      } catch (error) {
        const [repair, ...others] = repairs;
        if (!repair || !(error instanceof GitError) || isDiskFull(error)) throw error;
        this.host.log(`The copy of ${this.root} is being repaired: ${error.message}`);
        await repair();
        return attempt(others);
      }
    };
    const repairs = [() => this.resetIndex(), ...(mayStartAfresh ? [() => this.discard()] : [])];
    return withLock(`${this.folder}.lock`, this.host.signal, () => attempt(repairs));
  }

  async open(): Promise<void> {
    const attributes = join(this.folder, "info/attributes");
    if (!existsSync(attributes)) {
      mkdirSync(this.folder, { recursive: true });
      await this.git.text(["init", "--quiet", "--template="]);
      writeFileSafely(attributes, ATTRIBUTES);
    }
    writeFileSafely(join(this.folder, "info/exclude"), excludesFor(this.host, this.root));
  }

  discard(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }

  async status(): Promise<Status> {
    const lines = await this.git.list(["status", "--porcelain=v2", "--branch", "-z", "--no-renames", "-uall"]);
    const status: Status = {
      commit: /^# branch\.oid (\w+)$/.exec(lines.find((line) => line.startsWith("# branch.oid")) ?? "")?.[1],
      paths: new Map(),
      repositories: [],
      entered: [],
    };
    await eachPaced(lines, (line) => {
      const [, mode, blob, tracked] = /^1 \S+ \S+ (\d+) \d+ \d+ (\w+) \w+ (.*)$/s.exec(line) ?? [];
      const path = tracked ?? (line.startsWith("? ") ? line.slice(2) : undefined);
      if (path === undefined) return;
      if (path.endsWith(PLACEHOLDER)) status.entered.push(path.slice(0, -PLACEHOLDER.length));
      else if (path.endsWith("/")) status.repositories.push(path);
      else status.paths.set(path, entry(mode, blob) ?? status.paths.get(path));
    });
    return status;
  }

  /** What the ignore rules hide. A folder that they hide whole is one item, which ends in a slash. */
  async hidden(): Promise<string[]> {
    const paths = await this.git.list(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    // Git also lists a folder that no rule names, if all in it is ignored. Its files follow it.
    return paths.filter((path, index) => !(path.endsWith("/") && paths[index + 1]?.startsWith(path)));
  }

  /** What an earlier commit has where a later one differs. With no later one, that is all that it has. */
  async between(earlier: string, later = EMPTY_TREE): Promise<Map<string, Entry | undefined>> {
    const fields = await this.objects.list(["diff-tree", "-r", "-z", "--no-renames", earlier, later]);
    const paths = new Map<string, Entry | undefined>();
    for await (const [at, path] of paced(fields.entries())) {
      if (at % 2 === 0 || path.endsWith(PLACEHOLDER)) continue;
      const [mode, , blob] = fields[at - 1]?.slice(1).split(" ") ?? [];
      paths.set(path, entry(mode, blob));
    }
    return paths;
  }

  async enter(repositories: readonly string[]): Promise<void> {
    const empty = await this.git.text(["hash-object", "-w", "--stdin"], { stdin: "" });
    const entries = repositories.map((folder) => `100644 ${empty}\t${folder}${PLACEHOLDER}`);
    await this.git.text(["update-index", "-z", "--index-info"], { stdin: nulSeparated(entries) });
  }

  /** Makes a new commit with what differs and some more paths as they are now. Large and unreadable files stay out. */
  async absorb(status: Status, more: readonly string[]): Promise<void> {
    const paths = [...status.paths.keys(), ...new Set(more.filter((path) => !status.paths.has(path)))];
    if (paths.length > LIMITS.files) throw new TooLarge(`it holds over ${LIMITS.files} files`);
    const { files, gone, startedAt } = await list(this.root, paths);
    let wanted = files.filter(({ size }) => size <= this.store.maxBytes);
    if (wanted.reduce((sum, { size }) => sum + size, 0) > LIMITS.bytes)
      throw new TooLarge(`it holds over ${formatBytes(LIMITS.bytes)}`);
    const modes = this.unusualModes();
    for (const path of gone) modes.note(path, undefined);
    await eachPaced(files, ({ path, link, mode }) => modes.note(path, link ? undefined : mode));

    if (!status.commit) {
      wanted = await firstCopy(this.root, this.folder, wanted, startedAt);
      // The new index lacks their placeholders.
      if (status.entered.length > 0) await this.enter(status.entered);
    }
    const present: string[] = [];
    await eachPaced(wanted, ({ path, link }) => {
      if (link || isReadable(join(this.root, path))) present.push(path);
    });
    if (gone.length > 0)
      await this.git.text(["update-index", "--force-remove", "-z", "--stdin"], { stdin: nulSeparated(gone) });
    if (present.length > 0) {
      await this.git.text(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
        stdin: nulSeparated(present),
        settings: present.length > MANY_FILES ? await this.intoOnePack() : [],
      });
    }
    modes.save();
    const commit = await this.git.text(["commit-tree", "-m", "baseline", await this.git.text(["write-tree"])]);
    await this.git.text(["update-ref", "HEAD", commit]);
  }

  unusualModes(): UnusualModes {
    return new UnusualModes(join(this.folder, "unusual-modes"));
  }

  async ignored(paths: readonly string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    // The `./` keeps a name that starts with a colon from being read as a pattern.
    const options = { stdin: nulSeparated(paths.map((path) => `./${path}`)), codes: [0, 1] };
    return (await this.git.list(["check-ignore", "--no-index", "-z", "--stdin"], options)).map((path) => path.slice(2));
  }

  private async resetIndex(): Promise<void> {
    removeFile(join(this.folder, "index"));
    // With no commit to read, the index starts empty.
    await this.git.text(["read-tree", "HEAD"], { codes: [0, 128] });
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
