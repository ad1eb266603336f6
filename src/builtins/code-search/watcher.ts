import { type FSWatcher, watch } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf } from "clai";

/** Each watch comes out of an allowance that the user's editor shares. */
const MAX_FOLDERS = 5000;

/**
 * Says whether anything changed in the folders that hold indexed files, which spares most searches a scan.
 * A recursive watch would take in `node_modules` and all else that is ignored.
 */
export class Watcher {
  private readonly watches = new Map<string, FSWatcher>();
  private noticed = true;
  private blind = false;

  constructor(private readonly roots: readonly string[]) {}

  get changed(): boolean {
    return this.noticed || this.blind;
  }

  set changed(value: boolean) {
    this.noticed = value;
  }

  /** Watches the folders from the roots down to these files, and no others. Returns whether any is new. */
  follow(files: readonly string[]): boolean {
    const folders = new Set(this.roots);
    for (const file of files) {
      for (let folder = dirname(file); !folders.has(folder); folder = dirname(folder)) folders.add(folder);
    }
    for (const folder of this.watches.keys()) if (!folders.has(folder)) this.drop(folder);
    const added = [...folders].filter((folder) => !this.watches.has(folder));
    this.blind ||= folders.size > MAX_FOLDERS;
    for (const folder of added) if (!this.blind) this.add(folder);
    if (this.blind) this.close();
    return added.length > 0 && !this.blind;
  }

  close(): void {
    for (const folder of this.watches.keys()) this.drop(folder);
  }

  private add(folder: string): void {
    const notice = (path: string) => {
      this.noticed = true;
      // A watch does not pass to a new folder of the same name, so the next scan makes another.
      this.drop(path);
    };
    try {
      const watcher = watch(folder, (_event, name) => notice(join(folder, name ?? "")));
      this.watches.set(folder, watcher);
      watcher.on("error", () => notice(folder));
    } catch (error) {
      if (codeOf(error) !== "ENOENT") this.blind = true;
    }
  }

  private drop(folder: string): void {
    this.watches.get(folder)?.close();
    this.watches.delete(folder);
  }
}
