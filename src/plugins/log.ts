import { appendFileSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { format } from "node:util";

const KEPT_LINES = 500;
const KEPT_FILES = 20;
const LINE_LIMIT = 20_000;

export interface LogLine {
  readonly time: Date;
  readonly owner: string;
  readonly text: string;
}

/** What plugins and the shell logged: the latest lines in memory, and all of them in one file a process. */
export class Log {
  readonly lines: LogLine[] = [];
  readonly file: string;
  private opened = false;

  constructor(
    stateDir: string,
    private readonly debugging: boolean,
  ) {
    this.file = join(stateDir, "logs", `${Date.now()}-${process.pid}.log`);
  }

  write(owner: string, ...parts: unknown[]): void {
    const text = format(...parts);
    const time = new Date();
    this.lines.push({ time, owner, text: text.slice(0, LINE_LIMIT) });
    if (this.lines.length > KEPT_LINES) this.lines.shift();
    try {
      if (!this.opened) this.open();
      appendFileSync(this.file, `${time.toISOString()} ${owner}: ${text}\n`, { mode: 0o600 });
    } catch {
      // A full or read-only disk must not fail the caller, and `/logs` still has the line.
    }
  }

  /** Only with `--debug`. */
  debug(owner: string, text: () => string): void {
    if (this.debugging) this.write(owner, "%s", text());
  }

  private open(): void {
    const folder = dirname(this.file);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const old of readdirSync(folder).sort().slice(0, -KEPT_FILES)) rmSync(join(folder, old), { force: true });
    this.opened = true;
  }
}
