import { type FSWatcher, watch } from "node:fs";

/** Editors save in several steps. */
const SETTLE_MS = 40;

/** Says when something changed in a set of folders. Folders, since an editor's save often replaces the file. */
export class Watcher {
  private watchers: FSWatcher[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly changed: () => void) {}

  follow(folders: Iterable<string>): void {
    const old = this.watchers;
    this.watchers = [...new Set(folders)].flatMap((folder) => {
      try {
        return [watch(folder, { persistent: false }, () => this.settle()).on("error", () => this.settle())];
      } catch {
        // It does not exist, or the system is out of watches. `/plugins reload` still works.
        return [];
      }
    });
    for (const watcher of old) watcher.close();
  }

  close(): void {
    clearTimeout(this.timer);
    this.follow([]);
  }

  private settle(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(this.changed, SETTLE_MS).unref();
  }
}
