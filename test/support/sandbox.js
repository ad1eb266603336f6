import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Pty } from "./pty.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLAI = join(ROOT, "dist/clai.cjs");

/** A temporary home with a project folder in it, and the built clai in a clean environment. */
export class Sandbox {
  #running = [];

  constructor(files = {}) {
    this.home = realpathSync(mkdtempSync(join(tmpdir(), "clai-")));
    this.cwd = join(this.home, "project");
    this.config = join(this.home, ".config/clai");
    this.data = join(this.home, ".local/share/clai");
    this.env = {
      PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
      HOME: this.home,
      TMPDIR: this.home,
      TERM: "xterm-256color",
      LANG: "C.UTF-8",
    };
    mkdirSync(this.cwd);
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  /** Relative to the project; `~/` is the home folder. */
  path(name) {
    return resolve(this.cwd, name.replace(/^~/, this.home));
  }

  write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
    return this.path(name);
  }

  read(name, encoding = "utf8") {
    return readFileSync(this.path(name), encoding);
  }

  exists(name) {
    return existsSync(this.path(name));
  }

  /** Starts clai with no terminal. `done` gives its code and output. With `stdin: "open"` the pipe stays silent. */
  start(args, { stdin, env, cwd = this.cwd } = {}) {
    const child = spawn(process.execPath, [CLAI, ...args], {
      cwd,
      env: { ...this.env, ...env },
      stdio: [stdin === undefined ? "ignore" : "pipe", "pipe", "pipe"],
    });
    child.stdin?.on("error", () => {});
    if (stdin !== "open") child.stdin?.end(stdin);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    const done = once(child, "close").then(([code, signal]) => ({ code, signal, ...output }));
    this.#running.push({ close: () => child.kill("SIGKILL") && done });
    return { child, output, done };
  }

  run(args, options) {
    return this.start(args, options).done;
  }

  /** Starts clai, or with `command` another program, on a PTY. */
  terminal(args, { env, command, ...size } = {}) {
    const options = { cwd: this.cwd, env: { ...this.env, ...env }, ...size };
    const terminal = command ? new Pty(command, args, options) : new Pty(process.execPath, [CLAI, ...args], options);
    this.#running.push(terminal);
    return terminal;
  }

  /** As `terminal`, once clai is ready. */
  async shell(args, options) {
    const terminal = this.terminal(args, options);
    await terminal.idle();
    return terminal;
  }

  async close() {
    await Promise.all(this.#running.map((running) => running.close()));
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}
