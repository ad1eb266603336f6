import { closeSync, existsSync, mkdirSync, openSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type Sqlite from "better-sqlite3";
import { codeOf, messageOf } from "../../kit/errors.ts";
import { connect, loadBinding } from "../../kit/sqlite.ts";

export interface Format {
  /** Statement N takes the schema from version N to N + 1. Only ever add to the list. */
  readonly migrations: readonly string[];
  readonly wal: boolean;
}

export const WRITE_FIX = "Free space or mend its permissions.";

class NewerDatabaseError extends Error {}

export function isLock(error: unknown): boolean {
  return codeOf(error)?.startsWith("SQLITE_BUSY") ?? false;
}

export function isDamage(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error) ?? "") || messageOf(error).startsWith("no such table: ");
}

/** An open, migrated SQLite file, with each statement prepared once. */
export class OpenFile {
  readonly sqlite: Sqlite.Database;
  private readonly statements = new Map<string, Sqlite.Statement>();
  private runner: Sqlite.Transaction<(work: () => unknown) => unknown> | undefined;

  constructor(path: string, format: Format, { readonly = false, waitMs = 0 } = {}) {
    this.sqlite = connect(path, { readonly, timeout: waitMs });
    try {
      migrate(this.sqlite, format);
    } catch (error) {
      this.sqlite.close();
      throw error;
    }
  }

  transaction<Result>(work: () => Result): Result {
    this.runner ??= this.sqlite.transaction((given: () => unknown) => given());
    return this.runner.immediate(work) as Result;
  }

  prepared(sql: string): Sqlite.Statement {
    const statement = this.statements.get(sql) ?? this.sqlite.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}

/** A file that cannot be written is opened for reading, or else stood in for by memory. A newer one is refused. */
export function openFile(file: string, format: Format, waitMs: number, warn: (message: string) => void): OpenFile {
  // First, so that a library that cannot load is not taken for a file that cannot be written.
  loadBinding();
  try {
    return new OpenFile(createPrivately(file), format, { waitMs });
  } catch (error) {
    if (isLock(error) || isDamage(error)) throw error;
    if (error instanceof NewerDatabaseError) throw new Error(`Cannot open ${file}: ${messageOf(error)}`);
    const cause = `Cannot write ${file} (${messageOf(error)})`;
    try {
      const connection = new OpenFile(file, format, { readonly: true, waitMs });
      warn(`${cause}, so nothing is saved there. ${WRITE_FIX}`);
      return connection;
    } catch {
      const unread = existsSync(file) ? " What it holds cannot be read meanwhile, and is untouched." : "";
      warn(`${cause}, so nothing is saved there.${unread} ${WRITE_FIX}`);
      return new OpenFile(":memory:", format);
    }
  }
}

export function createPrivately(file: string): string {
  if (existsSync(file)) return file;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  closeSync(openSync(file, "a", 0o600));
  return file;
}

/** Tells one file from another that has since taken its name. */
export function inodeOf(file: string): number | undefined {
  try {
    return statSync(file).ino;
  } catch {
    return undefined;
  }
}

function migrate(sqlite: Sqlite.Database, { migrations, wal }: Format): void {
  const version = () => Number(sqlite.pragma("user_version", { simple: true }));
  const found = version();
  if (found > migrations.length) {
    throw new NewerDatabaseError(
      `it has format ${found} and this clai reads up to ${migrations.length}. Upgrade clai.`,
    );
  }
  if (!sqlite.readonly) setJournal(sqlite, wal ? "wal" : "delete");
  if (found === migrations.length) return;
  const upgrade = sqlite.transaction(() => {
    // Read again under the lock: another clai may have got there first.
    for (const migration of migrations.slice(version())) sqlite.exec(migration);
    sqlite.pragma(`user_version = ${Math.max(version(), migrations.length)}`);
  });
  upgrade.immediate();
}

function setJournal(sqlite: Sqlite.Database, mode: "wal" | "delete"): void {
  try {
    if (sqlite.pragma(`journal_mode = ${mode}`, { simple: true }) === "wal") sqlite.pragma("synchronous = NORMAL");
  } catch (error) {
    // Changing the mode ignores the busy timeout. Either mode works, and the next start tries again.
    if (!isLock(error)) throw error;
  }
}
