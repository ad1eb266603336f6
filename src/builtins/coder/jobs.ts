import { columns, firstWord, oneLine, type PluginHost, topics, UsageError, z } from "clai";
import type { Command } from "./command.ts";

const KEPT_FINISHED = 20;

/** Commands that run in the background. */
export class Jobs {
  private readonly jobs = new Map<string, Command>();
  private readonly count;

  constructor(private readonly host: PluginHost) {
    // Outlives a reload, so that an id never means two commands.
    this.count = host.state("job_count", "process", z.number().default(0));
  }

  add(command: Command): string {
    this.count.set(this.count.get() + 1);
    const id = String(this.count.get());
    const finished = [...this.jobs].filter(([, job]) => !job.open);
    for (const [old] of finished.slice(0, -KEPT_FINISHED)) this.jobs.delete(old);
    this.jobs.set(id, command);
    command.slowDown();
    this.publish();
    void command.ended.then(() => this.host.signal.aborted || this.publish());
    return id;
  }

  get(id: string): Command {
    const job = this.jobs.get(id);
    if (!job)
      throw new UsageError(`There is no job ${id}. The jobs are: ${[...this.jobs.keys()].join(", ") || "none"}.`);
    return job;
  }

  async stop(id: string): Promise<void> {
    const job = this.get(id);
    await job.child.stop();
    await job.finished();
  }

  async command(args: string): Promise<void> {
    const { ui } = this.host;
    const [word, id] = firstWord(args);
    if (word === "stop") await this.stop(id);
    else if (word) return ui.print(this.get(word).output.latest || "It has printed nothing new.");
    const rows = [...this.jobs].map(([jobId, job]) => [
      jobId,
      job.open ? "running" : job.status,
      oneLine(job.text, 70),
    ]);
    ui.print(columns(rows).join("\n") || "No command has run in the background.");
  }

  private publish(): void {
    this.host.emit(
      topics.jobs,
      [...this.jobs].map(([id, job]) => ({ id, command: job.text, running: job.open })),
    );
  }
}
