import { type PluginHost, Roster, UsageError, z } from "clai";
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
  private readonly roster: Roster<Program>;

  constructor(
    private readonly host: PluginHost,
    private readonly settings: { readonly stable_ms: number; readonly columns: number },
  ) {
    const count = host.state("count", "process", z.number().default(0));
    this.roster = new Roster({ noun: "terminal", count, keepEnded: KEPT_ENDED, isRunning });
  }

  get entries(): [id: string, program: Program][] {
    return this.roster.entries;
  }

  get running(): number {
    return this.entries.filter(([, program]) => isRunning(program)).length;
  }

  /** Returns the program's id. */
  async start(command: string, { type, ready }: { type?: string; ready?: string }): Promise<string> {
    const { host, settings } = this;
    const name = command.split(/\s+/).find((word) => word && !/^\w+=/.test(word)) ?? "";
    const options = {
      agent: type ? agentOfType(type) : guessAgent(name),
      ready: ready ? new RegExp(ready) : undefined,
      stableMs: settings.stable_ms,
    };
    if (this.running >= MOST_RUNNING)
      throw new UsageError(`${MOST_RUNNING} programs are running already. Stop one with agent_stop.`);

    const place = { cwd: host.roots.cwd, env: host.env, columns: settings.columns };
    const terminal = await startTerminal("bash", ["-c", command], place);
    if (host.signal.aborted) await terminal.close(0);
    host.signal.throwIfAborted();
    const id = this.roster.add(new Program(command, terminal, options));
    void terminal.exited.then(() => host.signal.aborted || host.ui.redraw());
    return id;
  }

  get(id: string): Program {
    return this.roster.get(id);
  }

  async stopAll(): Promise<void> {
    await Promise.all(this.entries.map(([, program]) => program.stop()));
  }
}

function isRunning({ exitCode }: Program): boolean {
  return exitCode === undefined;
}
