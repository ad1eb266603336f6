import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { fingerprint } from "clai";
import { paced } from "clai/unstable";
import { readIfPossible, removeFile, statOf } from "./disk.ts";
import { onDisk } from "./names.ts";
import { type Change, type FileVersion, stampOf, unkept, type Version } from "./version.ts";

export interface Lines {
  readonly added: number;
  readonly removed: number;
  readonly binary?: boolean;
}

export interface CountedChange extends Change, Lines {
  /** For a file that was moved, how it differs from what it was under its old name. */
  readonly edited?: Lines;
}

/** Where one undo keeps its files: in a folder of this name, by their paths from `top`. */
export interface KeptPlace {
  readonly name: string;
  readonly top: string;
}

/** What one turn, or one undo, did to files. */
export interface TurnRecord {
  readonly startedAt: number;
  readonly changes: readonly CountedChange[];
  /** What it may have changed that no checkpoint holds. */
  readonly gaps: readonly string[];
  /** For an undo, where it put what it removed and overwrote: one place for each try. */
  readonly kept?: readonly KeptPlace[];
}

/** The most that is kept of a file that a file tool wrote. */
export const MAX_WRITTEN_BYTES = 64 * 1024 * 1024;

/** Up to this, a file is handled in one piece. */
const PIECE_BYTES = 256 * 1024;

type Pieces = AsyncIterable<Buffer> | Iterable<Buffer>;

/** The contents of changed files by their hash, and the records that name them. */
export class Store {
  private readonly records = new Map<string, TurnRecord>();

  /** `folder` is a real path. Of a file that a command changes, up to `maxBytes` are kept. */
  constructor(
    readonly folder: string,
    readonly maxBytes: number,
  ) {}

  /** What is at a path now, kept so that it can be put back. */
  capture(path: string, maxBytes = MAX_WRITTEN_BYTES): Promise<Version> {
    return versionAt(path, maxBytes, (pieces, size) => this.keep(pieces, size));
  }

  /** Returns the content's id. */
  async keep(pieces: Pieces, size: number): Promise<string> {
    if (size > PIECE_BYTES) return this.write("contents", pieces);
    const held: Buffer[] = [];
    for await (const piece of pieces) held.push(piece);
    const id = await hashOf(held);
    const file = this.fileOf(id);
    // Its time says when it was last needed.
    if (fs.statSync(file, { throwIfNoEntry: false })?.size === size) fs.utimesSync(file, new Date(), new Date());
    else {
      // A write that is cut short leaves the wrong size, so it is done again when the content is next needed.
      fs.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      fs.writeFileSync(file, Buffer.concat(held), { mode: 0o600 });
    }
    return id;
  }

  fileOf(id: string): string {
    return join(this.folder, "contents", id);
  }

  /** Undefined when it was never kept, or has been pruned. */
  sizeOf({ id, unkept }: FileVersion): number | undefined {
    return unkept ? undefined : fs.statSync(this.fileOf(id), { throwIfNoEntry: false })?.size;
  }

  /** Undefined when it was never kept, or has been pruned. */
  content(version: Version): Buffer | undefined {
    if (!version) return Buffer.alloc(0);
    return version.unkept ? undefined : readIfPossible(this.fileOf(version.id));
  }

  async save(record: TurnRecord): Promise<string> {
    const id = await this.write("records", paced(asJson(record)));
    this.records.set(id, record);
    return id;
  }

  load(id: string): TurnRecord | undefined {
    const json = this.records.has(id) ? undefined : readIfPossible(join(this.folder, "records", id));
    if (json && fingerprint(json) === id) this.records.set(id, JSON.parse(json.toString()));
    return this.records.get(id);
  }

  /** Writes a file under the hash of its content, whole or not at all. */
  private async write(kind: "contents" | "records", pieces: Pieces): Promise<string> {
    const folder = join(this.folder, kind);
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const temporary = join(folder, `${randomUUID()}.tmp`);
    const descriptor = fs.openSync(temporary, "wx", 0o600);
    try {
      const id = await hashOf(pieces, (piece) => fs.writeFileSync(descriptor, piece));
      fs.renameSync(temporary, join(folder, id));
      return id;
    } catch (error) {
      removeFile(temporary);
      throw error;
    } finally {
      fs.closeSync(descriptor);
    }
  }
}

/** What is at a path now. Nothing is kept. */
export function look(path: string, maxBytes = MAX_WRITTEN_BYTES): Promise<Version> {
  return versionAt(path, maxBytes, (pieces) => hashOf(pieces));
}

/** A file's content, in pieces small enough that memory and keys do not suffer. */
export function piecesOf(path: string, size: number): Pieces {
  const name = onDisk(path);
  return size > PIECE_BYTES ? fs.createReadStream(name) : [fs.readFileSync(name)];
}

async function versionAt(
  path: string,
  maxBytes: number,
  identify: (pieces: Pieces, size: number) => Promise<string>,
): Promise<Version> {
  const stats = statOf(path);
  if (!stats) return null;
  const stamp = stampOf(stats);
  if (stats.isSymbolicLink()) {
    const target = fs.readlinkSync(onDisk(path), "buffer");
    return { id: await identify([target], target.length), link: true, mode: 0o777, stamp };
  }
  if (!stats.isFile()) return null;
  const mode = stats.mode & 0o777;
  if (stats.size > maxBytes || !isReadable(path)) return unkept(stamp, mode);
  return { id: await identify(piecesOf(path, stats.size), stats.size), mode, stamp };
}

export function isReadable(path: string): boolean {
  try {
    fs.accessSync(onDisk(path), fs.constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** Gives what `fingerprint` would for the pieces joined. */
async function hashOf(pieces: Pieces, each?: (piece: Buffer) => void): Promise<string> {
  const hash = createHash("sha256");
  for await (const piece of pieces) {
    hash.update(piece);
    each?.(piece);
  }
  return hash.digest("hex").slice(0, 32);
}

/** A record as JSON, a few changes at a time. */
function* asJson({ changes, ...rest }: TurnRecord): Generator<Buffer> {
  const batch = 500;
  yield Buffer.from(`${JSON.stringify(rest).slice(0, -1)},"changes":[`);
  for (let at = 0; at < changes.length; at += batch) {
    yield Buffer.from((at > 0 ? "," : "") + JSON.stringify(changes.slice(at, at + batch)).slice(1, -1));
  }
  yield Buffer.from("]}");
}
