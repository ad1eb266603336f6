import type { Owned } from "./scope.ts";
import { Scope, type Slots } from "./scope.ts";
import { YIELDING } from "./yielding.ts";

type ToolStacks = ReadonlyMap<string, readonly Owned<Slots["tool"]>[]>;

/** The live scopes, in plugin order, and what they registered. */
export class Registry {
  /** Changes whenever anything is registered or taken back. */
  revision = 0;
  private scopes: { scope: Scope; place: number }[] = [];
  private stacks: ToolStacks | undefined;
  private readonly lists = new Map<keyof Slots, readonly Owned<unknown>[]>();

  /** `changed` is told when anything is registered or taken back. */
  constructor(private readonly changed: () => void) {}

  /** Scopes with one `place` go by id, so the order never depends on when a plugin loaded. */
  createScope(id: string, place: number): Scope {
    const scope = new Scope(id, (slots) => {
      if (scope.dead) this.scopes = this.scopes.filter((entry) => entry.scope !== scope);
      for (const slot of slots) this.lists.delete(slot);
      this.stacks = undefined;
      this.revision++;
      this.changed();
    });
    this.scopes.push({ scope, place });
    this.scopes.sort((a, b) => a.place - b.place || compareText(a.scope.id, b.scope.id));
    return scope;
  }

  all<Slot extends keyof Slots>(slot: Slot): readonly Owned<Slots[Slot]>[] {
    let list = this.lists.get(slot);
    if (!list) {
      const entries = this.scopes.flatMap(({ scope }) => scope.owned(slot));
      list = YIELDING[slot]?.(entries) ?? entries;
      this.lists.set(slot, list);
    }
    return list as readonly Owned<Slots[Slot]>[];
  }

  scope(id: string): Scope | undefined {
    return this.scopes.find(({ scope }) => scope.id === id)?.scope;
  }

  command(name: string): Owned<Slots["command"]> | undefined {
    return this.all("command").find(({ value }) => value.name === name || value.aliases?.includes(name));
  }

  /** Each tool name with its stack: the tool in force first, then those that it replaced. */
  tools(): ToolStacks {
    this.stacks ??= this.stackTools();
    return this.stacks;
  }

  private stackTools(): ToolStacks {
    const rank = new Map(this.scopes.map(({ scope }, index) => [scope.id, index]));
    // By name within a plugin, since some add tools in whatever order their servers answer.
    const ordered = this.all("tool").toSorted(
      (a, b) =>
        (rank.get(a.owner) ?? 0) - (rank.get(b.owner) ?? 0) || compareText(a.value.tool.name, b.value.tool.name),
    );
    const stacks = new Map<string, Owned<Slots["tool"]>[]>();
    for (const entry of ordered) {
      const stack = stacks.get(entry.value.tool.name) ?? [];
      if (entry.value.tool.replace) stack.unshift(entry);
      else stack.push(entry);
      stacks.set(entry.value.tool.name, stack);
    }
    return stacks;
  }
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
