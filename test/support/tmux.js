import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** A tmux server of the test's own, on a private socket in the sandbox. Its first pane, `%0`, runs `command`. */
export class Tmux {
  constructor(sandbox, command, { cols = 100, rows = 30, config = "" } = {}) {
    this.sandbox = sandbox;
    this.socket = join(sandbox.home, "tmux.sock");
    const file = sandbox.write(
      "~/tmux.conf",
      `set -g status off\nset -g history-limit 10000\nset -g default-shell /bin/bash\n${config}`,
    );
    this.run("-f", file, "new-session", "-d", "-x", String(cols), "-y", String(rows), "-c", sandbox.cwd, ...command);
  }

  run(...args) {
    return execFileSync("tmux", ["-u", "-S", this.socket, ...args], {
      env: this.sandbox.env,
      encoding: "utf8",
      stdio: "pipe",
    }).trimEnd();
  }

  /** History and screen, with wrapped rows joined. */
  text(pane = "%0") {
    return this.run("capture-pane", "-p", "-J", "-S", "-", "-t", pane).replace(/ +$/gm, "");
  }

  send(line, pane = "%0") {
    this.run("send-keys", "-t", pane, "-l", "--", line);
    this.run("send-keys", "-t", pane, "Enter");
  }

  close() {
    try {
      this.run("kill-server");
    } catch {
      // Its last pane has closed already.
    }
  }
}
