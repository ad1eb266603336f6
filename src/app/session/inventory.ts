import type { Inspection } from "../../plugins/api/host.ts";
import type { Profile } from "../../plugins/api/models.ts";
import type { KeyBinding } from "../../plugins/api/ui.ts";
import type { Loader } from "../../plugins/loader.ts";
import type { AgentParts } from "../agent/parts.ts";
import { instructionsFor } from "../agent/system-prompt.ts";
import type { Settings } from "../settings/settings.ts";

/** The keys of a binding, after the `keys` setting. */
export function keysOf(binding: KeyBinding, settings: Pick<Settings, "shell">): readonly string[] {
  return [settings.shell.keys[binding.action] ?? binding.keys].flat();
}

type Parts = Pick<AgentParts, "registry" | "dispatcher" | "settings"> & { readonly loader: Loader };
type Lists = Omit<Inspection, "keyVariables" | "instructions">;

/** What is registered and by whom. Plugins ask several times a step, so the lists are kept until something changes. */
export class Inventory {
  private known: { revision: number; profile: Profile; shell: object; lists: Lists } | undefined;

  constructor(private readonly parts: Parts) {}

  /** Tools are those of the profile. Each caller gets lists of its own, which it may sort. */
  of(profile: Profile): Omit<Inspection, "keyVariables"> {
    const { tools, handlers, commands, keys, modes } = this.lists(profile);
    const offered = new Set(tools.filter(({ tool }) => !tool.deferred).map(({ spec }) => spec.name));
    return {
      tools: [...tools],
      handlers: [...handlers],
      instructions: instructionsFor(this.parts, profile, offered),
      commands: [...commands],
      keys: [...keys],
      modes: [...modes],
    };
  }

  private lists(profile: Profile): Lists {
    const { known, parts } = this;
    const { revision } = parts.registry;
    const { shell } = parts.settings;
    if (known?.revision === revision && known.profile === profile && known.shell === shell) return known.lists;
    this.known = { revision, profile, shell, lists: listsOf(parts, profile) };
    return this.known.lists;
  }
}

function listsOf({ registry, settings, loader }: Parts, profile: Profile): Lists {
  const origin = (owner: string) => ({
    owner,
    builtIn: (loader.get(owner)?.declared.source ?? "built-in") === "built-in",
  });
  const tools = [...registry.tools().values()]
    .flatMap(([top]) => (top ? [{ ...origin(top.owner), ...top.value }] : []))
    .filter(({ tool }) => profile === "full" || tool.small);
  return {
    tools,
    handlers: registry.all("hook").map(({ owner, value }) => ({ ...origin(owner), hook: value.name })),
    commands: registry.all("command").map(({ owner, value: { name, aliases, description, usage, group, yields } }) => ({
      owner,
      name,
      aliases,
      description,
      usage,
      group,
      yields,
    })),
    keys: registry.all("key").map(({ owner, value }) => ({
      owner,
      action: value.action,
      keys: keysOf(value, settings).filter(Boolean),
      description: value.description,
    })),
    modes: registry.all("mode").map(({ owner, value: { usage, description } }) => ({ owner, usage, description })),
  };
}
