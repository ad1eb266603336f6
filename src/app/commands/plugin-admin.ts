import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UsageError } from "../../kit/errors.ts";
import { didYouMean } from "../../kit/nearest.ts";
import type { Confirm } from "../../plugins/loader.ts";
import type { Plugin } from "../../plugins/plugin.ts";
import { type Declared, PLUGIN_ID } from "../../plugins/sources/declared.ts";
import { placeToKeep } from "../../plugins/sources/discover.ts";
import { eject } from "../../plugins/sources/eject.ts";
import { installFolder } from "../../plugins/sources/installed.ts";
import { writeStarter } from "../../plugins/sources/scaffold.ts";
import type { Using } from "./parts.ts";

export type AdminParts = Using<
  "host" | "loader" | "plugins" | "reloads" | "settings" | "settingsStore" | "trust" | "children" | "registry"
>;

/** The actions of `/plugins`, its menu and `clai plugins`. Each takes effect at once and returns what to say. */
export class PluginAdmin {
  constructor(
    private readonly parts: AdminParts,
    private readonly options: { confirm?: Confirm; signal?: AbortSignal } = {},
  ) {}

  /** Those in force, then the project's that are not. */
  list(): Declared[] {
    const { plugins, project } = this.parts.loader.discovery;
    return [
      ...plugins,
      ...project.filter((offered) => !plugins.some(({ id, source }) => id === offered.id && source === "project")),
    ];
  }

  find(id: string): Declared {
    const all = this.list();
    const found = all.find((plugin) => plugin.id === id);
    if (!found)
      throw new UsageError(
        `There is no plugin "${id}".${didYouMean(
          id,
          all.map((plugin) => plugin.id),
        )}`,
      );
    return found;
  }

  /** For a project's plugin, this is the approval. Where another has its id, that one is enabled first. */
  enable(id: string): Promise<string> {
    return this.setEnabled(this.list().find((plugin) => plugin.id === id && !plugin.enabled) ?? this.find(id), true);
  }

  async setEnabled(declared: Declared, enabled: boolean): Promise<string> {
    const { id, offer, required } = declared;
    if (!enabled && required && declared.enabled && !(await this.mayDoWithout(declared))) return `${id} stays on.`;
    const { settingsStore: store, trust } = this.parts;
    if (offer) trust.set(offer, enabled);
    else store.setSwitch(id, enabled);
    if (offer && !enabled) this.parts.plugins.switches.set(id, false);
    else this.parts.plugins.switches.delete(id);
    await this.apply(id, false);
    if (enabled) return offer ? `Approved ${id}: it ${offer.detail}.` : `Enabled ${id}.`;
    return `Disabled ${id}.${required ? " Turns now run without it." : ""}`;
  }

  /** Takes away what the user added. For a built-in, that is its settings and its switch. */
  async remove(declared: Declared): Promise<string> {
    const { id, source, path = "" } = declared;
    const { settingsStore: store } = this.parts;
    const { paths } = this.parts.host;
    if (source === "project") return this.setEnabled(declared, false);
    if (source === "flag") throw new UsageError(`${id} was given on the command line, for this run alone.`);
    let said = `Removed ${id}.`;
    if (source === "store") {
      store.setModule(id, undefined);
      rmSync(installFolder(id, paths), { recursive: true, force: true });
    } else if (source === "drop-in") {
      const kept = this.makeRoomFor(basename(path));
      renameSync(path, kept);
      said += ` Its code is kept in ${kept}.`;
    } else {
      said = this.reset(id);
    }
    store.setSwitch(id, undefined);
    this.parts.plugins.switches.delete(id);
    await this.apply(id);
    return said;
  }

  /** Settings may be a list of servers or of rules that took long to make, so a copy is kept. */
  private reset(id: string): string {
    const { settings } = this.parts;
    const isOwn = (key: string) => key.startsWith(`${id}.`);
    const stored = [...settings.stored].filter(([key]) => isOwn(key));
    const kept = stored.length > 0 ? this.makeRoomFor(`${id}-settings.json`) : undefined;
    if (kept) writeFileSync(kept, `${JSON.stringify(Object.fromEntries(stored), null, 2)}\n`, { mode: 0o600 });
    for (const key of settings.keys().filter(isOwn)) settings.change(key, undefined, true);
    return `Reset ${id} to its defaults.${kept ? ` Its settings are kept in ${kept}.` : ""}`;
  }

  private makeRoomFor(name: string): string {
    const place = placeToKeep(this.parts.host.paths, name);
    mkdirSync(dirname(place), { recursive: true });
    return place;
  }

  async eject(id: string): Promise<string> {
    const { paths } = this.parts.host;
    const { enabled } = this.find(id);
    if (!existsSync(join(paths.install, "src", "builtins", id))) throw new UsageError(`${id} is not a built-in.`);
    const folder = await eject(id, paths);
    // A drop-in is on unless it is switched off, and this one was off.
    if (!enabled) this.parts.settingsStore.setSwitch(id, false);
    await this.apply(id);
    return `Copied ${id} to ${folder}, where it replaces the built-in. Undo with: plugins remove ${id}`;
  }

  async create(id: string): Promise<string> {
    this.checkId(id);
    if (this.list().some((plugin) => plugin.id === id)) throw new UsageError(`A plugin named ${id} exists already.`);
    const file = writeStarter(id, this.parts.host.paths);
    await this.apply(id);
    return `Wrote ${file}. Edit it, and it reloads as you save.`;
  }

  /** Without an id, every plugin that is not compiled in. */
  async reload(id: string): Promise<string> {
    if (id && !this.find(id).enabled) throw new UsageError(`${id} is off. Turn it on: plugins enable ${id}`);
    await this.parts.reloads.apply((plugin) => (id ? plugin.id === id : !plugin.declared.load), this.options.confirm);
    return id || this.list().some(({ load, enabled }) => enabled && !load)
      ? ""
      : "Only built-ins are loaded. Name one to reload it.";
  }

  /** With nobody to ask, as in `clai plugins disable`, the command itself is the user's word. */
  private async mayDoWithout({ id, description }: Declared): Promise<boolean> {
    const { confirm, signal } = this.options;
    const prompt = `Turn off ${id}${description ? ` (${description})` : ""}? Turns would run without it, in later sessions too.`;
    if (confirm) return confirm(prompt);
    const answer = await this.parts.host.ui.confirm(prompt, { signal });
    return answer.status === "answered" ? answer.value : answer.status === "no_terminal";
  }

  async apply(id: string, reload = true): Promise<void> {
    const stale = (plugin: Plugin) => plugin.id === id && (reload || !plugin.scope);
    await (this.parts.loader.started
      ? this.parts.reloads.apply(stale, this.options.confirm)
      : this.parts.loader.refresh());
  }

  canBeId(id: string): boolean {
    return PLUGIN_ID.test(id) && id !== "clai" && !Object.hasOwn(this.parts.settings.shellSchema.shape, id);
  }

  checkId(id: string): void {
    if (!this.canBeId(id))
      throw new UsageError(`"${id}" cannot be a plugin's id. Use letters, digits, - and _, and no setting's name.`);
  }
}
