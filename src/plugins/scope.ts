import type { z } from "zod";
import { withDeadline } from "../kit/abort.ts";
import type { Gate } from "./api/gate.ts";
import type { HookName } from "./api/hooks.ts";
import type { Command, PluginHost, Subcommand } from "./api/host.ts";
import type { Provider } from "./api/models.ts";
import type { Child, Offer } from "./api/system.ts";
import type { Awaitable, Capability, Tool, ToolSpec } from "./api/tools.ts";
import type { ChainedRenderer, Completer, KeyBinding, PromptMode, Ui, Undo } from "./api/ui.ts";

type Handler = (event: never) => Awaitable<void>;

/** All that a plugin can register. */
export interface Slots {
  hook: { name: HookName; handler: Handler };
  listener: { topic: string; handler: Handler };
  provision: { topic: string; data: unknown };
  tool: { tool: Tool; spec: ToolSpec };
  instructions: Pick<Capability, "instructions" | "tools">;
  provider: Provider;
  command: Command;
  subcommand: { name: string; run: Subcommand };
  renderer: { topic: string; draw: ChainedRenderer<unknown> };
  key: KeyBinding;
  chip: { draw: Parameters<Ui["chip"]>[0]; priority?: number };
  widget: { draw: Parameters<Ui["widget"]>[0]; below?: boolean };
  interceptor: Parameters<Ui["intercept"]>[0];
  mouse: Parameters<Ui["mouse"]>[0];
  paste: Parameters<Ui["paste"]>[0];
  completer: Completer;
  mode: PromptMode;
  judge: Parameters<Gate["judge"]>[0];
  offer: Offer;
  diagnosis: { readonly check: Parameters<PluginHost["diagnose"]>[0]; readonly timeoutMs?: number };
  cleanup: () => Awaitable<void>;
}

export interface Owned<Value> {
  readonly owner: string;
  readonly value: Value;
}

const CLEANUP_LIMIT_MS = 3000;

/** What one activation of a plugin owns. Unloading is disposing of this. */
export class Scope {
  readonly createdAt = Date.now();
  readonly children = new Set<Child>();
  /** What `host.trust` said of each offer. */
  readonly trusted = new Map<Offer, boolean>();
  settingsSchema: z.ZodObject | undefined;
  dead = false;
  private readonly entries = new Map<keyof Slots, Set<Owned<unknown>>>();
  private readonly lifetime = new AbortController();
  readonly signal = this.lifetime.signal;

  constructor(
    readonly id: string,
    private readonly changed: (slots: readonly (keyof Slots)[]) => void,
  ) {}

  add<Slot extends keyof Slots>(slot: Slot, value: Slots[Slot]): Undo {
    const entry = { owner: this.id, value };
    this.entries.set(slot, (this.entries.get(slot) ?? new Set()).add(entry));
    this.changed([slot]);
    return () => {
      if (this.entries.get(slot)?.delete(entry)) this.changed([slot]);
    };
  }

  list<Slot extends keyof Slots>(slot: Slot): Slots[Slot][] {
    return this.owned(slot).map(({ value }) => value);
  }

  owned<Slot extends keyof Slots>(slot: Slot): Owned<Slots[Slot]>[] {
    return [...(this.entries.get(slot) ?? [])] as Owned<Slots[Slot]>[];
  }

  /** Runs the clean-ups, last first, then ends the children. One failure does not stop the rest. */
  async dispose(report: (error: unknown) => void): Promise<void> {
    this.lifetime.abort(new Error(`Plugin ${this.id} was unloaded.`));
    for (const cleanup of this.list("cleanup").reverse()) {
      await withDeadline((async () => cleanup())(), CLEANUP_LIMIT_MS, "A clean-up did not finish.").catch(report);
    }
    this.dead = true;
    const slots = [...this.entries.keys()];
    this.entries.clear();
    this.changed(slots);
    await Promise.all([...this.children].map((child) => child.stop()));
  }
}
