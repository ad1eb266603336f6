import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Pty } from "../test/support/pty.js";

const LIMIT_MS = 180_000;
const CLOCK_TICK_MS = 10;
const COLOURS = { 10: "dddd/dddd/dddd", 11: "1111/1111/1111" };

/** A program on a 100×30 PTY, with a clock on what it draws and a meter on its processes. */
export class Watched extends Pty {
  constructor(command, args, options) {
    const started = performance.now();
    super(command, args, { ...options, scrollback: 0 });
    this.started = started;
    // Real terminals say their colours when asked, and this emulator does not. Codex would wait 250 ms for them.
    for (const [code, colour] of Object.entries(COLOURS)) {
      this.terminal.parser.registerOscHandler(Number(code), (data) => {
        if (data === "?" && !this.exit) this.type(`\x1b]${code};rgb:${colour}\x1b\\`);
        return true;
      });
    }
  }

  /** When output that holds a text arrives. Read from the bytes, so the emulator's own time does not count. */
  sees(text) {
    return new Promise((resolve, reject) => {
      let tail = "";
      const timer = setTimeout(() => reject(new Error(`Never saw ${text}:\n${this.screen()}`)), LIMIT_MS);
      const listener = this.process.onData((data) => {
        tail = tail.slice(-200) + data;
        if (!tail.includes(text)) return;
        resolve(performance.now());
        clearTimeout(timer);
        listener.dispose();
      });
    });
  }

  /**
   * Types a key from the moment that the program first writes to the terminal, again every 50 ms in case it is
   * dropped, and returns when it is drawn. A program that has not yet turned echo off gets no credit for the echo.
   */
  async firstKey() {
    await this.sees("\x1b[?2004h");
    const drawn = this.sees("§");
    this.type("§");
    const again = setInterval(() => this.type("§"), 50);
    return drawn.finally(() => clearInterval(again));
  }

  /** Sends the draft. Some agents take an enter that follows text at once for part of a paste, so it is repeated. */
  async submit(text, server) {
    const next = (index) => server.request(index).then((found) => (found.body.text?.format ? next(index + 1) : found));
    const request = next(server.requests.length);
    this.type(text);
    await new Promise(setImmediate);
    this.type("\r");
    const again = setInterval(() => this.type("\r"), 150);
    return withDeadline(request, () => `No request came:\n${this.screen()}`).finally(() => clearInterval(again));
  }

  /** Waits until the processes have used no CPU to speak of for a second. */
  async quiet() {
    for (let [before, tries] = [-Infinity, 0]; this.cpuMs() - before > 30 && tries < 30; tries++) {
      before = this.cpuMs();
      await sleep(1000);
    }
  }

  /** Milliseconds until each of some keys is drawn. */
  async echoes(count, first = 0, pauseMs = 60) {
    const times = [];
    for (let index = first; index < first + count; index++) {
      // A new letter each time, since some agents draw the whole line again.
      const letter = String.fromCharCode(0x100 + (index % 300));
      const [drawn, typed] = [this.sees(letter), performance.now()];
      this.type(letter);
      times.push((await drawn) - typed);
      await sleep(pauseMs);
    }
    return times;
  }

  /** The program and its descendants. */
  processes() {
    const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss=,time="], { encoding: "utf8" }).trim().split("\n");
    const rows = table
      .map((line) => line.trim().split(/\s+/))
      .map(([pid, parent, rss, time]) => ({ pid: Number(pid), parent: Number(parent), rss: Number(rss), time }));
    const under = (row) => [row, ...rows.filter(({ parent }) => parent === row.pid).flatMap(under)];
    return rows.filter(({ pid }) => pid === this.pid).flatMap(under);
  }

  memoryMb() {
    return this.processes().reduce((sum, { rss }) => sum + rss / 1024, 0);
  }

  cpuMs() {
    // Linux's ps gives whole seconds, and macOS has no /proc.
    const used = ({ pid, time }) => {
      if (!existsSync(`/proc/${pid}/stat`))
        return time.split(":").reduce((total, part) => total * 60 + Number(part), 0) * 1000;
      const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
      return (Number(fields[11]) + Number(fields[12])) * CLOCK_TICK_MS;
    };
    return this.processes().reduce((sum, row) => sum + used(row), 0);
  }

  /** Asks first, so that a program can save its caches, as it would for a user. */
  async close() {
    const family = this.processes();
    this.process.kill("SIGTERM");
    await Promise.race([this.exited, sleep(3000, undefined, { ref: false })]);
    for (const { pid } of family) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It has ended.
      }
    }
    await super.close();
  }
}

function withDeadline(work, explain) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(explain())), LIMIT_MS);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
