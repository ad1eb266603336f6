import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, fingerprint, writeFileSafely } from "clai";
import type { Change, Version } from "./version.ts";

export interface CountedChange extends Change {
  readonly added: number;
  readonly removed: number;
  readonly binary?: boolean;
}

/** What one turn, or one undo, did to files. */
export interface TurnRecord {
  readonly startedAt: number;
  readonly changes: readonly CountedChange[];
  /** What it may have changed that no checkpoint holds. */
  readonly gaps: readonly string[];
}

/** The most that is kept of a file that a file tool wrote. */
export const MAX_WRITTEN_BYTES = 64 * 1024 * 1024;

const DAY_MS = 86_400_000;
const MAX_STORE_BYTES = 2 * 1024 ** 3;

/** The contents of changed files by their hash, and the records that name them. Undoing needs nothing else. */
export class Store {
  private readonly records = new Map<string, TurnRecord>();

  /** `folder` is a real path. */
  constructor(readonly folder: string) {}

  /** What is at a path now, kept so that it can be put back. */
  capture(path: string, maxBytes = MAX_WRITTEN_BYTES): Version {
    const stats = statOf(path);
    if (!stats) return null;
    if (stats.isSymbolicLink()) return { id: this.keep(fs.readlinkSync(path, "buffer")), link: true, mode: 0o777 };
    if (!stats.isFile()) return null;
    const mode = stats.mode & 0o777;
    const content = stats.size <= maxBytes ? readIfPossible(path) : undefined;
    return content ? { id: this.keep(content), mode } : { id: `${stats.size}-${stats.mtimeMs}`, mode, unkept: true };
  }

  keep(content: Buffer): string {
    const id = fingerprint(content);
    const file = join(this.folder, "contents", id);
    // Its time says when it was last needed.
    if (fs.existsSync(file)) fs.utimesSync(file, new Date(), new Date());
    else writeFileSafely(file, content, 0o600);
    return id;
  }

  /** Undefined when it was never kept, or has been pruned. */
  content(version: Version): Buffer | undefined {
    if (!version) return Buffer.alloc(0);
    return version.unkept ? undefined : readIfPossible(join(this.folder, "contents", version.id));
  }

  save(record: TurnRecord): string {
    const json = JSON.stringify(record);
    const id = fingerprint(json);
    writeFileSafely(join(this.folder, "records", id), json, 0o600);
    this.records.set(id, record);
    return id;
  }

  load(id: string): TurnRecord | undefined {
    const json = this.records.has(id) ? undefined : readIfPossible(join(this.folder, "records", id));
    if (json && fingerprint(json) === id) this.records.set(id, JSON.parse(json.toString()));
    return this.records.get(id);
  }

  /** Once a day at most, removes what is old, and then the oldest contents of a store that is too large. */
  async prune(keepDays: number): Promise<void> {
    const stamp = join(this.folder, "pruned");
    if (Date.now() - (statOf(stamp)?.mtimeMs ?? 0) < DAY_MS) return;
    writeFileSafely(stamp, "");
    for (const kind of ["records", "contents", "baselines"]) {
      const entries = [];
      for (const name of await fs.promises.readdir(join(this.folder, kind)).catch(() => [])) {
        const path = join(this.folder, kind, name);
        // A baseline goes by when it was made: making it afresh is what drops its old objects.
        const stats = await fs.promises.stat(kind === "baselines" ? join(path, "config") : path).catch(() => undefined);
        if (stats) entries.push({ path, size: stats.size, time: stats.mtimeMs });
      }
      let total = 0;
      for (const { path, size, time } of entries.sort((a, b) => b.time - a.time)) {
        total += size;
        // The time again, since a turn that runs meanwhile may have come to need it.
        const untouched = () => kind === "baselines" || statOf(path)?.mtimeMs === time;
        if ((Date.now() - time > keepDays * DAY_MS || total > MAX_STORE_BYTES) && untouched())
          await fs.promises.rm(path, { recursive: true, force: true });
      }
    }
  }
}

/** Undefined too when a folder on the way has become a link: what lies behind it is another file. */
export function statOf(path: string): fs.Stats | undefined {
  try {
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    return stats && fs.realpathSync.native(dirname(path)) === dirname(path) ? stats : undefined;
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP", "EACCES"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

function readIfPossible(path: string): Buffer | undefined {
  try {
    return fs.readFileSync(path);
  } catch {
    return undefined;
  }
}
