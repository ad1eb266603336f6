import { closeSync, existsSync, mkdirSync, openSync, renameSync } from "node:fs";

import { dirname } from "node:path";
import type Sqlite from "better-sqlite3";
import { codeOf, messageOf } from "../../kit/errors.ts";
import * as sqliteLibrary from "../../kit/sqlite.ts";

export interface DatabaseOptions {
  /** Statement N takes the schema from version N to N + 1. Only ever add to the list. */
  readonly migrations: readonly string[];
  readonly wal: boolean;
  warn(message: string): void;
}

class NewerDatabaseError extends Error {}

/** A SQLite file that is migrated, with each statement prepared once. */
export class Database {
  private readonly statements = new Map<string, Sqlite.Statement>();

  private constructor(private readonly sqlite: Sqlite.Database) {}

  /** With no file, the database lives in memory. A corrupt file is set aside; one from a newer clai is refused. */
  static open(file: string | undefined, options: DatabaseOptions): Database {
    // First, so that a library that cannot load is not taken for a file that cannot be written.
    sqliteLibrary.loadBinding();
    const connect = (path: string, readonly = false) => {
      const sqlite = sqliteLibrary.connect(path, readonly);
      try {
        migrate(sqlite, options);
        return new Database(sqlite);
      } catch (error) {
        sqlite.close();
        throw error;
      }
    };
    if (!file) return connect(":memory:");
    try {
      return connect(createPrivately(file));
    } catch (error) {
      if (error instanceof NewerDatabaseError || codeOf(error)?.startsWith("SQLITE_BUSY")) {
        throw new Error(`Cannot open ${file}: ${messageOf(error)}`);
      }
      if (/^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error) ?? "")) {
        options.warn(`${file} is corrupt. It is kept as ${setAside(file)}, and a new one starts empty.`);
        return connect(createPrivately(file));
      }
      options.warn(
        `Cannot write ${file} (${messageOf(error)}), so nothing is saved there. Free space or mend its permissions.`,
      );
      try {
        return connect(file, true);
      } catch {
        return connect(":memory:");
      }
    }
  }

  run(sql: string, ...values: unknown[]): Sqlite.RunResult {
    return this.prepared(sql).run(...values);
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.prepared(sql).get(...values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.prepared(sql).all(...values) as Row[];
  }

  /** Takes the write lock at once: waiting for it later can fail without a retry. */
  transaction<Result>(work: () => Result): Result {
    return this.sqlite.transaction(work).immediate();
  }

  close(): void {
    this.sqlite.close();
  }

  private prepared(sql: string): Sqlite.Statement {
    const statement = this.statements.get(sql) ?? this.sqlite.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}

function migrate(sqlite: Sqlite.Database, { migrations, wal }: DatabaseOptions): void {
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
    if (!codeOf(error)?.startsWith("SQLITE_BUSY")) throw error;
  }
}

function createPrivately(file: string): string {
  if (existsSync(file)) return file;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  closeSync(openSync(file, "a", 0o600));
  return file;
}

function setAside(file: string): string {
  const kept = `${file}.corrupt-${Date.now()}`;
  for (const suffix of ["", "-wal", "-shm", "-journal"])
    if (existsSync(file + suffix)) renameSync(file + suffix, kept + suffix);
  return kept;
}
