import { unlessAborted } from "../../kit/abort.ts";
import { UsageError } from "../../kit/errors.ts";
import { firstWord } from "../../kit/shell-words.ts";
import type { SessionEvent } from "../../plugins/api/events.ts";
import type { Hooks } from "../../plugins/api/hooks.ts";
import type { Command } from "../../plugins/api/host.ts";
import type { Offer } from "../../plugins/api/system.ts";
import type { Interrupts, LineResult, Prompt, PromptMode } from "../../plugins/api/ui.ts";
import type { Dispatcher } from "../../plugins/dispatch.ts";
import type { Registry } from "../../plugins/registry.ts";
import type { Job, Queue } from "./queue.ts";
import type { Turns } from "./turns.ts";
import { whyNoCommand } from "./unknown-command.ts";

/** A line, and what it is. With no `run`, it is a prompt. */
export interface Line {
  readonly text: string;
  readonly mode?: PromptMode;
  readonly duringTurn?: boolean;
  readonly keepsOrder?: boolean;
  run?(interrupts: Interrupts): LineResult;
}

interface Parts {
  readonly registry: Registry;
  readonly dispatcher: Dispatcher;
  readonly queue: Queue;
  readonly turns: Turns;
  emit(event: SessionEvent): void;
  report(error: unknown): void;
  isBuiltIn(pluginId: string): boolean;
  awaitingTrust(): Offer[];
}

/** A first word with a second slash is a path. */
const COMMAND = /^\/[^\s/]+$/;

/** Decides what a line is (a command, a line for a prompt mode, or a prompt) and when it runs. */
export class Router {
  /** Commands and lines of modes that are running. */
  running = 0;

  constructor(private readonly parts: Parts) {}

  /** The one place where a line is classified. */
  read(text: string): Line {
    const { registry } = this.parts;
    const [word, args] = firstWord(text);
    const isCommand = text.startsWith("/") && COMMAND.test(word);
    const command = isCommand ? registry.command(word.slice(1))?.value : undefined;
    if (command) {
      const about = { kind: "command", name: command.standsFor ?? command.name, args } as const;
      const { duringTurn, keepsOrder } = command;
      return { text, duringTurn, keepsOrder, run: this.unlessRefused(about, command) };
    }
    const mode = this.modesFor(text)[0]?.value;
    if (mode) return { text, mode, run: this.unlessRefused({ kind: "mode", name: mode.name, args: text }, mode) };
    if (!isCommand) return { text };
    const refuse = () => {
      throw new UsageError(whyNoCommand(word, args, registry, this.parts.awaitingTrust()));
    };
    return { text, run: refuse };
  }

  /** During a turn a prompt steers it, unless `queued` or behind a command. Everything else waits its turn. */
  send(
    given: Line | string,
    { queued = false, attachments }: { queued?: boolean } & Pick<Prompt, "attachments"> = {},
  ): void {
    const { turns, queue } = this.parts;
    const text = typeof given === "string" ? given : given.text;
    const line = () => (typeof given === "string" ? this.read(text) : given);
    if (!text.trim()) return;
    const now = turns.active && !queued ? line() : undefined;
    if (now && !now.run && !this.isCommandWaiting()) return turns.steer(text);
    if (now?.duringTurn && !(now.keepsOrder && this.isCommandWaiting())) return void this.runAtOnce(now);
    // A line that has to wait means what it does when its turn comes: those before it may load a plugin or a mode.
    const waits = queue.busy || !queue.open;
    const job: Job = {
      line: text,
      run: (interrupts) => this.run(waits ? this.read(text) : line(), interrupts, attachments),
    };
    queue.push(job);
    if (now?.mode?.duringTurn) this.hurry(now, job).catch(this.parts.report);
  }

  /** A prompt that follows `/undo` or `/new` is meant for what that command leaves, and must not overtake it. */
  private isCommandWaiting(): boolean {
    return this.parts.queue.lines.some((text) => this.read(text).run);
  }

  private unlessRefused(
    about: Omit<Hooks["before_command"], "cancel">,
    target: Pick<Command, "run" | "noArguments">,
  ): Line["run"] {
    return async (interrupts) => {
      const { event, refusal } = await this.parts.dispatcher.fire("before_command", { ...about });
      if (refusal) throw new Error(refusal);
      if (target.noArguments !== undefined && event.args.trim())
        throw new UsageError(`Nothing was done. Write the command alone. ${target.noArguments}`.trim());
      return target.run(event.args, interrupts);
    };
  }

  /** Two modes seldom know of each other, and the user cannot tell which one took a line. */
  private warnOfRivals(text: string): void {
    const modes = this.modesFor(text);
    const alike = modes.filter(({ value }) => !value.first === !modes[0]?.value.first);
    const [winner, rival] = new Set(alike.map(({ owner }) => owner));
    // A built-in's wide claim, such as Python's on every line, is meant to come second.
    if (!rival || this.parts.isBuiltIn(rival)) return;
    const fix = modes[0]?.value.first ? "" : " A mode with `first: true` comes before the others.";
    const said = `Both ${winner} and ${rival} have a mode for this line. ${winner} gets it.${fix}`;
    this.parts.dispatcher.warnOnce(rival, said);
  }

  private modesFor(text: string) {
    const { registry, dispatcher } = this.parts;
    return registry
      .all("mode")
      .filter(({ owner, value }) => dispatcher.guard(owner, "a prompt mode", () => value.claims(text)))
      .toSorted((a, b) => Number(b.value.first ?? false) - Number(a.value.first ?? false));
  }

  /** The line keeps its place in the queue while its mode decides whether it need wait. */
  private async hurry(line: Line, job: Job): Promise<void> {
    if ((await line.mode?.duringTurn?.(line.text)) && this.parts.queue.withdraw(job)) await this.runAtOnce(line);
  }

  /** Runs a command beside whatever else does. */
  runAtOnce(line: Line): Promise<void> {
    const never = new AbortController().signal;
    return this.run(line, { signal: never, forced: never }).catch(this.parts.report);
  }

  /** Takes back all that was sent and has not run. */
  takeBack(): string[] {
    return [...this.parts.turns.takeSteers(), ...this.parts.queue.takeBack()];
  }

  private async run(line: Line, interrupts: Interrupts, attachments: Prompt["attachments"] = []): Promise<void> {
    const { turns, emit } = this.parts;
    if (!line.run) return turns.run({ text: line.text, attachments }, interrupts);
    const language = line.mode?.language;
    emit({ type: "line", text: line.text, ...(language && { language }) });
    if (line.mode) this.warnOfRivals(line.text);
    let returned: Awaited<LineResult>;
    this.running++;
    try {
      returned = await unlessAborted(line.run(interrupts), interrupts.forced);
    } finally {
      this.running--;
    }
    if (typeof returned === "string" && returned) {
      const fix = "Print it with host.ui.print, or return { text } to send it as a prompt.";
      const name = line.mode?.name ?? firstWord(line.text)[0];
      this.parts.dispatcher.warnOnce("clai", `${name} returned a string, which has no effect. ${fix}`);
    }
    if (typeof returned?.text !== "string") return;
    const prompt = { text: returned.text, attachments: [...(returned.attachments ?? []), ...attachments] };
    if (turns.active) turns.submit(prompt);
    else await turns.run({ ...prompt, typed: line.text }, interrupts);
  }
}
