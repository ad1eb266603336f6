import { once } from "node:events";
import { delimiter, dirname, isAbsolute } from "node:path";
import { type Child, type Exit, type PluginHost, ripgrepPath, type ToolCall, withDeadline } from "clai";
import type { Job } from "clai/unstable";
import { Output } from "./output.ts";

/** Nothing may wait for a person: there is no terminal, and editors and pagers return at once. */
const UNATTENDED = {
  EDITOR: "true",
  VISUAL: "true",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  GIT_TERMINAL_PROMPT: "0",
  SSH_ASKPASS_REQUIRE: "never",
  DEBIAN_FRONTEND: "noninteractive",
  TERM: "dumb",
};
/** How long output may go on after the shell's exit, before a child that it left behind is taken to hold the pipe. */
const DRAIN_MS = 250;
const BACKGROUND_PAUSE_MS = 5;
/** Linux refuses an argument of 128 KB, so bash gets a longer command than this on its input. */
const MAX_ARGUMENT_BYTES = 100_000;
const FROM_INPUT = 'set -- "$(cat)"; exec </dev/null; eval "set --; $1"';

/** One shell command, in the foreground or as a job. */
export class Command implements Job {
  output: Output;
  exit: Exit | undefined;
  /** Whether anything can still write output. */
  running = true;
  /** The shell has exited, so its exit code says nothing of what still runs. */
  private isLeftBehind = false;
  private wasStopped = false;
  onOutput: (chunk: string) => void = () => {};
  readonly ended: Promise<void>;
  readonly child: Child;
  private readonly limit: number;

  constructor(
    private readonly host: PluginHost,
    readonly command: string,
    call: ToolCall,
    searchPath: string | undefined,
  ) {
    this.limit = call.outputLimit;
    // Bash would drop the character from its input, and so run another command than the gate saw.
    if (command.includes("\0")) throw new Error("A command cannot hold a NUL character. Write it as printf '\\0'.");
    this.output = new Output(host, this.limit);
    // Node's pipes are sockets, which Linux cannot open again by a name such as /dev/stderr. `cat` gives a real pipe.
    const merge = /\/dev\/(std|fd)/.test(command) ? "exec > >(cat) 2>&1" : "exec 2>&1";
    const stdin = Buffer.byteLength(command) > MAX_ARGUMENT_BYTES ? command : undefined;
    const script = `${merge}; ${stdin ? FROM_INPUT : command}`;
    const env = { ...UNATTENDED, PATH: searchPath };
    // The folder that the gate passed, so that a link swapped since then leads nowhere new.
    const cwd = call.effects.find((effect) => effect.kind === "exec")?.cwd;
    // Without --norc, a bash whose stdin looks remote would read ~/.bashrc.
    this.child = host.spawn("bash", ["--norc", "-c", script], { cwd, env, stdin, call });
    const streams = [this.child.stdout, this.child.stderr];
    for (const stream of streams) {
      stream.setEncoding("utf8").on("data", (chunk: string) => {
        this.output.add(chunk);
        this.onOutput(chunk);
      });
    }
    const exited = this.child.exited.then((exit) => {
      this.exit = exit;
    });
    this.ended = Promise.allSettled([exited, ...streams.map((stream) => once(stream, "close"))]).then(() => {
      this.running = false;
    });
  }

  /** Waits for the shell, not for the pipe. */
  async finished(): Promise<void> {
    await this.child.exited;
    await withDeadline(this.ended, DRAIN_MS, "").catch(() => {});
  }

  /** Ends the command's group, and hangs up on whatever left the group and still holds the pipe. */
  async stop(): Promise<void> {
    this.wasStopped ||= this.running;
    await this.child.stop();
    await this.finished();
    this.child.stdout.destroy();
    this.child.stderr.destroy();
    await this.ended;
  }

  /** The output since the last call. */
  take(): string {
    const text = this.output.finish();
    this.output = new Output(this.host, this.limit);
    return text;
  }

  /** Makes it a job. One that prints without end is slowed down, or it would take a whole core. */
  detach(): void {
    this.isLeftBehind = this.exit !== undefined;
    const { stdout } = this.child;
    stdout.on("data", () => {
      stdout.pause();
      setTimeout(() => stdout.resume(), BACKGROUND_PAUSE_MS).unref();
    });
  }

  get status(): string {
    if (this.running) return "running";
    if (!this.isLeftBehind) return this.shellStatus;
    return this.wasStopped ? "stopped" : "exit code unknown";
  }

  /** How the shell ended. What it started may still be running. */
  get shellStatus(): string {
    if (!this.exit) return "did not start";
    return this.exit.signal ? `stopped by ${this.exit.signal}` : `exit code ${this.exit.code}`;
  }
}

/** The bundled ripgrep comes last, so that the user's own is found first. */
export function pathWithRipgrep({ env }: PluginHost): string | undefined {
  const ripgrep = ripgrepPath();
  return env.PATH && isAbsolute(ripgrep) ? env.PATH + delimiter + dirname(ripgrep) : env.PATH;
}
