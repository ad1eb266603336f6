import { EventEmitter } from "node:events";
import pty from "@lydell/node-pty";
import xterm from "@xterm/headless";

const WAIT_LIMIT_MS = 30_000;

export const KEYS = {
  ...{ enter: "\r", escape: "\x1b[27u", tab: "\t", "shift+tab": "\x1b[Z", backspace: "\x7f", space: " " },
  ...{ up: "\x1b[A", down: "\x1b[B", right: "\x1b[C", left: "\x1b[D", "alt+up": "\x1b[1;3A" },
  ...{ "shift+enter": "\x1b[13;2u", "alt+enter": "\x1b\r" },
};

/** A program on a real PTY, read through a terminal emulator. */
export class Pty {
  /** Every byte that the program wrote. */
  raw = "";
  #changes = new EventEmitter();

  constructor(command, args, { cwd, env, cols = 100, rows = 30, scrollback = 100_000 }) {
    this.terminal = new xterm.Terminal({ cols, rows, scrollback, allowProposedApi: true });
    this.process = pty.spawn(command, args, { name: env.TERM, cwd, env, cols, rows });
    this.pid = this.process.pid;
    this.process.onData((data) => {
      this.raw += data;
      this.terminal.write(data, () => this.#changes.emit("change"));
    });
    this.terminal.onData((reply) => this.exit || this.process.write(reply));
    this.exited = new Promise((resolve) =>
      this.process.onExit((exit) => {
        this.exit = exit;
        this.terminal.write("", () => resolve(exit));
      }),
    );
  }

  /** Scrollback and screen, with rows that the terminal wrapped joined again. */
  text() {
    return this.#lines(0);
  }

  screen() {
    return this.#lines(this.terminal.buffer.active.baseY);
  }

  get alternate() {
    return this.terminal.buffer.active.type === "alternate";
  }

  type(text) {
    this.process.write(text);
  }

  /** Keys by name: `enter`, `ctrl+c`, `alt+1`. */
  press(...names) {
    const spelt = (name) =>
      name.startsWith("ctrl+") ? String.fromCharCode(name.charCodeAt(5) - 96) : name.replace("alt+", "\x1b");
    this.type(names.map((name) => KEYS[name] ?? spelt(name)).join(""));
  }

  paste(text) {
    this.type(`\x1b[200~${text}\x1b[201~`);
  }

  send(line) {
    this.type(`${line}\r`);
  }

  resize(cols, rows) {
    this.terminal.resize(cols, rows);
    this.process.resize(cols, rows);
  }

  /** Waits until a string, a pattern or a predicate holds for all the text; with `screen`, for what is visible. */
  waitFor(wanted, { screen = false, limitMs = WAIT_LIMIT_MS } = {}) {
    const holds = (text) =>
      typeof wanted === "function"
        ? wanted(text)
        : typeof wanted === "string"
          ? text.includes(wanted)
          : wanted.test(text);
    const failure = new Error();
    return new Promise((resolve, reject) => {
      const check = () => {
        const text = screen ? this.screen() : this.text();
        if (this.terminal.modes.synchronizedOutputMode || !holds(text)) return;
        stop();
        resolve(text);
      };
      const stop = () => {
        clearTimeout(timer);
        this.#changes.off("change", check);
      };
      const timer = setTimeout(() => {
        stop();
        reject(
          Object.assign(failure, { message: `Never saw ${wanted}. The terminal shows:\n${this.text().slice(-4000)}` }),
        );
      }, limitMs);
      this.#changes.on("change", check);
      check();
    });
  }

  /** Waits until clai's status row says that nothing runs. */
  idle() {
    return this.waitFor(/^● .*$(?![\s\S])/m, { screen: true });
  }

  /** Waits until a question takes keys, then sends a line. */
  async answer(line) {
    await this.waitFor(/❯.*\n(.*\n)*\? .*$/, { screen: true });
    this.send(line);
  }

  async close() {
    if (!this.exit) this.process.kill("SIGKILL");
    await this.exited;
    this.terminal.dispose();
  }

  #lines(from) {
    const buffer = this.terminal.buffer.active;
    let text = "";
    for (let row = from; row < buffer.length; row++) {
      const continues = buffer.getLine(row + 1)?.isWrapped;
      text += buffer.getLine(row).translateToString(!continues) + (continues ? "" : "\n");
    }
    return text.trimEnd();
  }
}
