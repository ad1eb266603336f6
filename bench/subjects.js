// A coding agent under measurement: clai or a peer, in a home of its own, with its own model server.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buildCommand } from "../scripts/bundling.js";
import { codexWithDaemon, PEERS } from "../scripts/peers.js";
import { startModelServer } from "../test/support/model-server.js";
import { CLAI, ROOT, Sandbox } from "../test/support/sandbox.js";
import { Watched } from "./watched.js";

function clai({ url }, box) {
  // Stored, as Codex's and opencode's are in their files.
  const settings = {
    "providers.openai-compatible": JSON.stringify({ base_url: url }),
    model: "openai-compatible:mock",
    "approvals.mode": "auto",
  };
  for (const setting of Object.entries(settings))
    execFileSync(process.execPath, [CLAI, "set", ...setting], { cwd: box.cwd, env: box.env, stdio: "ignore" });
  const args = [CLAI];
  const shellTool = { name: "shell", input: (command) => ({ command }) };
  return { command: process.execPath, args, oneShotArgs: (prompt) => [...args, "-p", prompt], env: box.env, shellTool };
}

/** clai with every plugin off but the one that runs commands: no gate, checkpoints, git state or compaction. */
function shellAlone(where, box) {
  const subject = clai(where, box);
  const run = (...args) => execFileSync(process.execPath, [CLAI, "plugins", ...args], { cwd: box.cwd, env: box.env });
  for (const { id } of JSON.parse(run("list", "--json"))) if (id !== "coder") run("disable", id);
  return subject;
}

function floor(script, url, box) {
  const args = [script, url];
  const shellTool = { name: "shell", input: (command) => ({ command }) };
  return { command: process.execPath, args, oneShotArgs: (prompt) => [...args, prompt], env: box.env, shellTool };
}

/** Programs that do the least that the race asks: with Node alone, with clai's libraries, and with clai's shell. */
export const FLOORS = {
  node: ({ url }, box) => floor(join(ROOT, "bench/floors/bare.cjs"), url, box),
  async libraries({ url }, box) {
    const folder = join(box.home, "floor");
    await buildCommand("bench/floors/libraries/main.js", folder);
    symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
    return floor(join(folder, "clai.cjs"), url, box);
  },
  shell: shellAlone,
};

export const SUBJECTS = { clai, ...FLOORS, ...PEERS, "codex-daemon": codexWithDaemon };

export class Subject {
  /** What the model does with the next requests. */
  respond = () => "Hello.";

  static async create(name) {
    const subject = new Subject();
    const box = new Sandbox({ "README.md": "A project.\n" });
    execFileSync("git", ["init", "-q"], { cwd: box.cwd, env: box.env });
    // Codex also asks for a session title, which is no part of the work.
    const respond = (request) => (request.body.text?.format ? '{"title": "Bench"}' : subject.respond(request));
    const server = await startModelServer(respond, { strict: false });
    Object.assign(
      subject,
      { name, box, server },
      await SUBJECTS[name]({ home: box.home, cwd: box.cwd, url: server.url }, box),
    );
    if (subject.daemon) subject.#control(subject.daemon.start);
    return subject;
  }

  #control(args) {
    execFileSync(this.command, args, { cwd: this.box.cwd, env: this.env, stdio: "ignore" });
  }

  launch(extraArgs = []) {
    this.server.requests.length = 0;
    return new Watched(this.command, [...this.args, ...extraArgs], { cwd: this.box.cwd, env: this.env });
  }

  /** Milliseconds from launch to exit. */
  async oneShot() {
    this.respond = () => "Hello.";
    const started = performance.now();
    const child = spawn(this.command, this.oneShotArgs("Say hello."), {
      cwd: this.box.cwd,
      env: this.env,
      stdio: ["ignore", "pipe", "ignore"],
    });
    const [output] = await Promise.all([child.stdout.toArray(), once(child, "exit")]);
    if (!output.join("").includes("Hello.")) throw new Error(`${this.name} did not answer.`);
    return performance.now() - started;
  }

  async close() {
    if (this.daemon) {
      this.#control(this.daemon.stop);
      process.kill(JSON.parse(readFileSync(this.daemon.updater, "utf8")).pid);
    }
    this.server.close();
    await this.box.close();
  }
}
