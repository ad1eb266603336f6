import { readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Paths } from "../../plugins/api/places.ts";
import type { Offer } from "../../plugins/api/system.ts";
import type { Surface } from "../../plugins/api/ui.ts";
import type { Dispatcher } from "../../plugins/dispatch.ts";
import type { Confirm, Loader } from "../../plugins/loader.ts";
import type { Plugin } from "../../plugins/plugin.ts";
import type { Registry } from "../../plugins/registry.ts";
import { dropInFolder } from "../../plugins/sources/discover.ts";
import { Watcher } from "../../plugins/watcher.ts";
import type { AgentRuntime } from "../agent/agent.ts";
import { revocationNews, type Trust } from "../runtime/trust.ts";
import type { Settings } from "../settings/settings.ts";
import { OfferSources } from "./offer-sources.ts";
import type { Queue } from "./queue.ts";

interface Parts {
  readonly loader: Loader;
  readonly registry: Registry;
  readonly dispatcher: Dispatcher;
  readonly settings: Pick<Settings, "shell">;
  readonly trust: Trust;
  readonly paths: Paths;
  readonly queue: Pick<Queue, "push">;
  readonly agent: Pick<AgentRuntime, "idle" | "whenIdle">;
  readonly blocks: Pick<Surface, "print">;
}

/** When plugins load, unload and reload: on request, on a save, or after a setting changed, and never during a run. */
export class Reloads {
  private readonly watcher = new Watcher(() => this.filesChanged());
  private readonly pending = new Map<string, () => Promise<unknown>>();
  private readonly sources = new OfferSources();
  private watching = false;

  constructor(private readonly parts: Parts) {}

  /** Applies changed declarations now if nothing runs, or else as soon as nothing does. Says what it did. */
  async apply(stale?: (plugin: Plugin) => boolean, confirm?: Confirm): Promise<void> {
    if (this.parts.agent.idle) return this.sync(stale, confirm);
    this.parts.blocks.print("The change takes effect when the running agents have finished.");
    this.whenIdle(`request ${this.pending.size}`, () => this.sync(stale));
  }

  /** Has plugins make their offers afresh, if nothing runs. It says nothing, since the caller is about to list them. */
  async renewOffers(): Promise<void> {
    const { agent, loader } = this.parts;
    if (!agent.idle) return;
    await this.stopRevoked();
    await loader.sync((plugin) => this.sources.haveChanged(plugin) || this.misjudged(plugin).length > 0);
    this.sources.note(loader.all);
    this.watch();
  }

  request(id: string): void {
    this.whenIdle(`reload ${id}`, () => this.sync((plugin) => plugin.id === id));
  }

  settingChanged(id: string): void {
    this.whenIdle(`settings ${id}`, async () => {
      const plugin = this.parts.loader.get(id);
      if (plugin?.declared.enabled) await this.parts.loader.reload(plugin, { fresh: false });
    });
  }

  offers(): Offer[] {
    const { loader, registry } = this.parts;
    return [
      ...loader.discovery.project.flatMap(({ offer }) => offer ?? []),
      ...registry.all("offer").map(({ value }) => value),
    ];
  }

  awaitingTrust(): Offer[] {
    return this.offers().filter((offer) => !this.parts.trust.trusts(offer));
  }

  announceOffers(): void {
    this.sources.note(this.parts.loader.all);
    for (const news of this.parts.trust.news(this.offers())) this.parts.dispatcher.problem("warning", news);
  }

  /** What was saved since the plugins were read has been seen by no watcher, so it is looked for here. */
  startWatching(): void {
    const { loader, paths, settings } = this.parts;
    this.watch(true);
    const gainedOne = (statSync(dropInFolder(paths), { throwIfNoEntry: false })?.ctimeMs ?? 0) > performance.timeOrigin;
    if (settings.shell.hot_reload && (gainedOne || loader.all.some(({ watched }) => watched?.changed())))
      this.filesChanged();
  }

  watch(on = this.watching): void {
    this.watching = on;
    if (!on || !this.parts.settings.shell.hot_reload) return this.watcher.close();
    const { paths } = this.parts;
    const files = this.parts.loader.all.flatMap(({ watched }) => [...(watched?.files.keys() ?? [])]);
    // The config folder too, since the drop-in folder may not exist yet.
    this.watcher.follow([paths.config, ...withSubfolders(dropInFolder(paths)), ...files.map(dirname)]);
  }

  /** The store of approvals is among the watched files. */
  private filesChanged(): void {
    this.whenIdle("files", async () => {
      await this.stopRevoked();
      await this.sync((plugin) => plugin.watched?.changed() || this.misjudged(plugin).length > 0);
    });
  }

  /** The user has said that it must not run, so they are not asked before its processes end. */
  private async stopRevoked(): Promise<void> {
    const { loader, trust, dispatcher } = this.parts;
    const revokedIn = (plugin: Plugin) => this.misjudged(plugin).filter((offer) => !trust.trusts(offer));
    const revoked = loader.all.flatMap(revokedIn);
    if (revoked.length === 0) return;
    dispatcher.problem("warning", revocationNews(revoked));
    await this.sync(
      (plugin) => revokedIn(plugin).length > 0,
      async () => true,
    );
  }

  /** The offers that were approved, or revoked, in another process since the plugin asked. */
  private misjudged({ scope }: Plugin): Offer[] {
    const answers = [...(scope?.trusted ?? [])];
    return answers.flatMap(([offer, wasTrusted]) => (this.parts.trust.trusts(offer) === wasTrusted ? [] : [offer]));
  }

  private async sync(stale?: (plugin: Plugin) => boolean, confirm?: Confirm): Promise<void> {
    const { loader, blocks } = this.parts;
    const active = new Set(loader.all.filter(({ scope }) => scope).map(({ id }) => id));
    const done = (await loader.sync(stale, confirm)).flatMap(({ id, scope, failure }) => {
      if (failure || (!scope && !active.has(id))) return [];
      return [`${scope ? (active.has(id) ? "reloaded" : "loaded") : "unloaded"} ${id}`];
    });
    this.announceOffers();
    this.watch();
    if (done.length > 0) blocks.print(`Plugins: ${done.join(", ")}.`);
  }

  private whenIdle(name: string, work: () => Promise<unknown>): void {
    this.pending.set(name, work);
    this.schedule();
  }

  private schedule(): void {
    if (this.pending.size === 0) return;
    const run = async () => {
      for (const [name, work] of this.pending) {
        if (!this.parts.agent.idle) return void this.parts.agent.whenIdle().then(() => this.schedule());
        this.pending.delete(name);
        await work();
      }
    };
    this.parts.queue.push({ run }, { first: true });
  }
}

function withSubfolders(folder: string): string[] {
  try {
    const inside = readdirSync(folder, { withFileTypes: true }).filter(
      (entry) => entry.isDirectory() && entry.name !== "node_modules",
    );
    return [realpathSync(folder), ...inside.map(({ name }) => join(folder, name))];
  } catch {
    return [];
  }
}
