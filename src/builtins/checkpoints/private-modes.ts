import { readFileSync } from "node:fs";
import { writeFileSafely } from "clai";

const OTHERS_READ = 0o004;

/** The modes of files that not everyone may read. git keeps none, and would bring a deleted key back open to all. */
export class PrivateModes {
  private readonly modes: Map<string, number>;

  constructor(private readonly file: string) {
    try {
      this.modes = new Map(JSON.parse(readFileSync(file, "utf8")));
    } catch {
      this.modes = new Map();
    }
  }

  get(path: string): number | undefined {
    return this.modes.get(path);
  }

  /** Without a mode, the file is gone. */
  note(path: string, mode = OTHERS_READ): void {
    if (mode & OTHERS_READ) this.modes.delete(path);
    else this.modes.set(path, mode & 0o777);
  }

  save(): void {
    writeFileSafely(this.file, JSON.stringify([...this.modes]), 0o600);
  }
}
