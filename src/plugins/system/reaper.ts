import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";

// Each line lists the live groups. The pipe closes when clai ends, however it ends.
const SCRIPT = `
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
for group in $groups; do kill -s TERM -- "-$group"; done
sleep 2
for group in $groups; do kill -s KILL -- "-$group"; done`;

/** A small shell that ends our process groups if clai dies without doing so, as after `kill -9`. */
export class Reaper {
  private shell: ChildProcess | undefined;

  watch(groups: Iterable<number>): void {
    if (!this.shell) {
      this.shell = spawn("/bin/sh", ["-c", SCRIPT], { detached: true, cwd: "/", stdio: ["pipe", "ignore", "ignore"] });
      // Without it, children still end on every way out that lets clai run code.
      this.shell.on("error", () => {}).unref();
      (this.shell.stdin as Socket | null)?.on("error", () => {}).unref();
    }
    this.shell.stdin?.write(`${[...groups].join(" ")}\n`);
  }

  close(): void {
    this.shell?.stdin?.end();
    this.shell = undefined;
  }
}
