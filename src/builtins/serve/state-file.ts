import { existsSync, renameSync } from "node:fs";
import { loadState, type SavedState, saveState } from "clai/screentracker";

/** The conversation on disk. */
export class StateFile {
  /** What the file holds, as far as we know. */
  private stored: string | undefined;
  private unreadable = false;

  constructor(private readonly path: string) {}

  load(): SavedState | undefined {
    this.unreadable = true;
    const state = loadState(this.path);
    this.unreadable = false;
    this.stored = JSON.stringify(state);
    return state;
  }

  save(state: SavedState | undefined): void {
    if (!state || JSON.stringify(state) === this.stored) return;
    // It may come from a later version, or need only a small repair.
    if (this.unreadable && existsSync(this.path)) renameSync(this.path, `${this.path}.unreadable`);
    this.unreadable = false;
    saveState(this.path, state);
    this.stored = JSON.stringify(state);
  }
}
