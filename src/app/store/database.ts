import type Sqlite from "better-sqlite3";
import { codeOf, messageOf } from "../../kit/errors.ts";
import { type Format, inodeOf, isDamage, isLock, OpenFile, openFile, WRITE_FIX } from "./open-file.ts";
import { type Rebuild, salvage } from "./salvage.ts";

export interface DatabaseOptions extends Format {
  readonly rebuild?: Rebuild;
  warn(message: string): void;
}

/** Another program holds the database's lock. The same work may succeed later. */
export class LockedError extends Error {}

/** Keys, timers and signals all wait while SQLite does. Another clai holds the lock for milliseconds. */
const LOCK_WAIT_MS = 3000;

/** A SQLite file that opens on first use, and that is mended when damage turns up in any page. */
export class Database {
  private connection: OpenFile | undefined;
  private inode: number | undefined;
  private waitMs = LOCK_WAIT_MS;

  /** With no file, the database lives in memory. */
  constructor(
    readonly file: string | undefined,
    private readonly options: DatabaseOptions,
  ) {}

  run(sql: string, ...values: unknown[]): Sqlite.RunResult {
    return this.write((connection) => connection.prepared(sql).run(...values));
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.use((connection) => connection.prepared(sql).get(...values) as Row | undefined);
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.use((connection) => connection.prepared(sql).all(...values) as Row[]);
  }

  /** Takes the write lock at once: waiting for it later can fail without a retry. `work` runs again after a mending. */
  transaction<Result>(work: () => Result): Result {
    return this.write((connection) => connection.transaction(work));
  }

  /** Reads every page, and mends the file if one is damaged. */
  check(): void {
    const verdict = this.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check;
    if (verdict !== "ok") this.mend();
  }

  close(): void {
    this.connection?.sqlite.close();
  }

  private write<Result>(work: (connection: OpenFile) => Result): Result {
    if (this.connection?.sqlite.inTransaction) return work(this.connection);
    // What is written to a file that another clai has set aside would never be read.
    if (this.wasReplaced()) this.disconnect();
    const result = this.use(work);
    this.setWait(LOCK_WAIT_MS);
    return result;
  }

  private use<Result>(work: (connection: OpenFile) => Result): Result {
    // A failure inside a transaction is dealt with once that has been rolled back.
    if (this.connection?.sqlite.inTransaction) return work(this.connection);
    try {
      return work(this.connected());
    } catch (error) {
      if (isLock(error)) {
        // One wait is enough. Until a write gets through, each try fails at once.
        this.setWait(0);
        throw new LockedError(`${this.file} is locked by another program. End that, or wait for it.`);
      }
      if (/^SQLITE_(FULL|IOERR|READONLY|CANTOPEN)/.test(codeOf(error) ?? "")) {
        throw new Error(`Cannot write ${this.file} (${messageOf(error)}). ${WRITE_FIX}`);
      }
      if (!isDamage(error)) throw error;
    }
    this.mend();
    return work(this.connected());
  }

  private connected(): OpenFile {
    const { file, options } = this;
    if (this.connection) return this.connection;
    if (!file) this.connection = new OpenFile(":memory:", options);
    else {
      try {
        this.connection = openFile(file, options, this.waitMs, options.warn);
      } finally {
        this.inode = inodeOf(file);
      }
    }
    return this.connection;
  }

  private mend(): void {
    const { file, options } = this;
    this.disconnect();
    if (!file || this.wasReplaced()) return;
    const report = salvage(file, options, options.rebuild);
    if (report) options.warn(report);
  }

  private wasReplaced(): boolean {
    return this.file !== undefined && inodeOf(this.file) !== this.inode;
  }

  private disconnect(): void {
    this.close();
    this.connection = undefined;
  }

  private setWait(ms: number): void {
    if (ms !== this.waitMs) this.connection?.sqlite.pragma(`busy_timeout = ${ms}`);
    this.waitMs = ms;
  }
}
