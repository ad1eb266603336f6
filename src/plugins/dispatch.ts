import { messageOf } from "../kit/errors.ts";
import { HOOK_DECIDES, type HookName, type Hooks } from "./api/hooks.ts";
import { type Topic, type TopicData, topics } from "./api/topics.ts";
import type { Log } from "./log.ts";
import type { Registry } from "./registry.ts";

type Fields<Name extends HookName> = Omit<Hooks[Name], "cancel" | "deny">;

export interface Fired<Name extends HookName> {
  readonly event: Fields<Name>;
  /** Why the action must not go on: a handler said so, or a deciding one threw. */
  readonly refusal?: string;
}

const REPEAT_QUIET_MS = 30_000;

/** Delivers hooks and topics to plugins, and keeps one plugin's failure from the others. */
export class Dispatcher {
  /** Called after any topic was delivered. */
  onEmit: () => void = () => {};
  private readonly retained = new Map<string, { data: unknown; owner: string | undefined }>();
  private lastFailure = { message: "", at: 0 };

  constructor(
    private readonly registry: Registry,
    private readonly log: Log,
  ) {}

  /** Runs a hook's handlers in plugin order; with `only`, that plugin's alone. */
  async fire<Name extends HookName>(name: Name, fields: Fields<Name>, only?: string): Promise<Fired<Name>> {
    let refusal: string | undefined;
    const refuse = (reason: string) => {
      refusal ??= reason || "No reason given.";
    };
    const event = HOOK_DECIDES[name] ? { ...fields, cancel: refuse, deny: refuse } : fields;
    for (const { owner, value } of this.registry.all("hook")) {
      if (value.name !== name || (only !== undefined && owner !== only)) continue;
      const started = performance.now();
      try {
        await value.handler(event as never);
      } catch (error) {
        if (!HOOK_DECIDES[name]) this.failed(owner, name, error);
        else refuse(this.describe(owner, name, error));
      }
      this.log.debug(owner, () => `${name} took ${(performance.now() - started).toFixed(1)} ms`);
      if (refusal !== undefined) break;
    }
    return { event, refusal };
  }

  emit<Data>(topic: Topic<Data>, data: Data, emitter?: string): void {
    if (topic.retained) this.retained.set(topic.name, { data, owner: emitter });
    for (const { owner, value } of this.registry.all("listener")) {
      if (value.topic === topic.name) this.guard(owner, topic.name, () => value.handler(data as never));
    }
    this.onEmit();
  }

  last<Data>(topic: Topic<Data>): Data | undefined {
    return this.retained.get(topic.name)?.data as Data | undefined;
  }

  forgetRetained(owner: string): void {
    for (const [name, entry] of this.retained) if (entry.owner === owner) this.retained.delete(name);
  }

  problem(level: TopicData<typeof topics.problems>["level"], message: string): void {
    this.emit(topics.problems, { level, message });
  }

  /** Runs a plugin's callback. A throw or a rejection is reported, and the result is then undefined. */
  guard<Result>(owner: string, where: string, run: () => Result): Result | undefined {
    try {
      const result = run();
      if (!(result instanceof Promise)) return result;
      return result.catch((error) => this.failed(owner, where, error)) as Result;
    } catch (error) {
      this.failed(owner, where, error);
      return undefined;
    }
  }

  failed(owner: string, where: string, error: unknown): void {
    const message = this.describe(owner, where, error);
    // A broken widget or timer fails many times a second.
    if (message === this.lastFailure.message && Date.now() - this.lastFailure.at < REPEAT_QUIET_MS) return;
    this.lastFailure = { message, at: Date.now() };
    if (where !== topics.problems.name) this.problem("error", message);
  }

  private describe(owner: string, where: string, error: unknown): string {
    this.log.write(owner, error);
    return `Plugin ${owner} failed in ${where}: ${messageOf(error)}`;
  }
}
