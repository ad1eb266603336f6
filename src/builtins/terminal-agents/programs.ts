import { type PluginHost, UsageError, z } from "clai";
import {
  agentOfType,
  guessAgent,
  startTerminal,
  type Terminal,
  Tracker,
  type TrackerOptions,
} from "clai/screentracker";

const MOST_RUNNING = 8;
const KEPT_ENDED = 4;
/** Shells and REPLs ignore an interrupt, so the wait before the hang-up is short. */
const STOP_GRACE_MS = 300;

/** An agent or a REPL on a terminal of its own. */
export class Program {
  exitCode: number | undefined;
  readonly tracker: Tracker;

  constructor(
    readonly id: string,
    readonly command: string,
    readonly terminal: Terminal,
    options: Omit<TrackerOptions, "io">,
  ) {
    this.tracker = new Tracker({ ...options, io: terminal, awaitPrompt: true });
    void terminal.exited.then((code) => {
      this.exitCode = code;
      this.tracker.close();
    });
  }

  get state(): string {
    if (this.exitCode !== undefined) return `exited with code ${this.exitCode}`;
    return this.tracker.status === "stable" ? "waiting" : "busy";
  }

  stop(): Promise<void> {
    return this.terminal.close(STOP_GRACE_MS);
  }
}

export class Programs {
  all: readonly Program[] = [];
  private readonly count;

  constructor(
    private readonly host: PluginHost,
    private readonly settings: { readonly stable_ms: number; readonly columns: number },
  ) {
    // Outlives a reload, so that an id never means two programs.
    this.count = host.state("count", "process", z.number().default(0));
  }

  async start(command: string, { type, ready }: { type?: string; ready?: string }): Promise<Program> {
    const { host, settings } = this;
    const name = command.split(/\s+/).find((word) => word && !/^\w+=/.test(word)) ?? "";
    const options = {
      agent: type ? agentOfType(type) : guessAgent(name),
      ready: ready ? new RegExp(ready) : undefined,
      stableMs: settings.stable_ms,
    };
    const ended = this.all.filter(({ exitCode }) => exitCode !== undefined);
    if (this.all.length - ended.length >= MOST_RUNNING)
      throw new UsageError(`${MOST_RUNNING} programs are running already. Stop one with agent_stop.`);

    const place = { cwd: host.roots.cwd, env: host.env, columns: settings.columns };
    const terminal = await startTerminal("bash", ["-c", command], place);
    if (host.signal.aborted) await terminal.close(0);
    host.signal.throwIfAborted();
    this.count.set(this.count.get() + 1);
    const program = new Program(String(this.count.get()), command, terminal, options);
    const forgotten = ended.slice(0, -KEPT_ENDED);
    this.all = [...this.all.filter((other) => !forgotten.includes(other)), program];
    void terminal.exited.then(() => host.signal.aborted || host.ui.redraw());
    return program;
  }

  get(id: string): Program {
    const program = this.all.find((candidate) => candidate.id === id);
    if (program) return program;
    const known = this.all.map((other) => `${other.id} (${other.command})`).join(", ") || "none";
    throw new UsageError(`There is no terminal ${id}. The terminals are: ${known}.`);
  }

  async stopAll(): Promise<void> {
    await Promise.all(this.all.map((program) => program.stop()));
  }
}
