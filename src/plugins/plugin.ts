import { withDeadline } from "../kit/abort.ts";
import { messageOf } from "../kit/errors.ts";
import type { Hooks } from "./api/hooks.ts";
import type { PluginHost } from "./api/host.ts";
import type { FolderPlugin } from "./api/sources.ts";
import type { Awaitable } from "./api/tools.ts";
import { createHost } from "./host.ts";
import { type GraphOptions, ModuleGraph } from "./modules/module-graph.ts";
import { Scope } from "./scope.ts";
import type { Services } from "./services.ts";
import type { Declared } from "./sources/declared.ts";
import { isInstallSpec } from "./sources/installed.ts";
import { readFolderPlugin } from "./sources/provided.ts";
import { type Watched, WatchedFiles } from "./watcher.ts";

/** One imported version of a plugin. */
export interface Code {
  readonly activate: (host: PluginHost) => unknown;
  readonly graph?: ModuleGraph;
}

const SESSION_HOOK_LIMIT_MS = 10_000;

/** One plugin over time: its declaration, the code that runs, and the scope of its current activation. */
export class Plugin {
  scope: Scope | undefined;
  code: Code | undefined;
  /** The latest import, which may have failed. Its files are the ones to watch. */
  watched: Watched | undefined;
  /** What a plugin in another layout says of itself. */
  folderPlugin: FolderPlugin<PluginHost> | undefined;
  /** Why the latest load failed. An older version may be active all the same. */
  failure: { message: string; cause: unknown } | undefined;
  /** Known even when the settings were refused, so that `/set` can mend them. */
  settingsSchema: Scope["settingsSchema"];
  loadMs = 0;

  constructor(
    public declared: Declared,
    private readonly services: Services,
    private readonly graphOptions: GraphOptions,
  ) {}

  get id(): string {
    return this.declared.id;
  }

  /** Imports the plugin's code without activating it. Undefined when that fails. */
  async import(): Promise<Code | undefined> {
    const { load, adapt, path = "", files } = this.declared;
    const started = performance.now();
    const graph = load ? undefined : new ModuleGraph({ ...this.graphOptions, approved: files });
    this.watched = graph;
    try {
      // A project's plugin is approved as the files of a module, so it can be nothing else.
      this.folderPlugin = files ? undefined : await readFolderPlugin(this.services.registry, this.declared.path);
      if (this.folderPlugin) return await this.adopt(this.folderPlugin);
      const module = Object(await (graph ? graph.load(path) : load?.()));
      for (const slip of graph?.missingImports() ?? []) this.services.dispatcher.warnOnce(this.id, slip);
      if (graph && module.declaration && !this.declared.declares) {
        const fix = "Write it in its main file, as: export const declaration = { … }";
        this.services.dispatcher.warnOnce(
          this.id,
          `The declaration of ${this.id} cannot be read without running it, so it does not count. ${fix}`,
        );
      }
      return { activate: activatorOf(adapt ? await adapt(module) : module), graph };
    } catch (error) {
      graph?.retire();
      return this.fail(error, graph);
    } finally {
      this.loadMs = performance.now() - started;
    }
  }

  /** Activates code on a fresh host. If that fails, all that it had registered is discarded. */
  async activate(code: Code): Promise<boolean> {
    const scope = this.services.registry.createScope(this.id, this.declared.place);
    const host = createHost(scope, this.services, this.declared);
    const started = performance.now();
    try {
      await (code.graph ? this.graphOptions.timeLimit.run("activate", () => code.activate(host)) : code.activate(host));
      if (this.code !== code) this.code?.graph?.retire();
      [this.scope, this.code] = [scope, code];
      return true;
    } catch (error) {
      this.fail(error, code.graph);
      if (this.code !== code) code.graph?.retire();
      await this.dispose(scope);
      return false;
    } finally {
      this.settingsSchema = scope.settingsSchema ?? this.settingsSchema;
      this.loadMs += performance.now() - started;
    }
  }

  /** The schema of its settings. One that is not active runs only as far as its `settings` call, on a dead host. */
  async readSchema(): Promise<Scope["settingsSchema"]> {
    if (this.scope || this.settingsSchema) return this.settingsSchema;
    const code = await this.import();
    if (!code) throw new Error(`Plugin ${this.id} does not load: ${this.failure?.message}`);
    const scope = Object.assign(new Scope(this.id, () => {}), { dead: true });
    const settings = (schema: Scope["settingsSchema"]) => {
      this.settingsSchema = schema;
      throw new Error("The schema is all that was wanted.");
    };
    const host = Object.create(createHost(scope, this.services), { settings: { value: settings } });
    await this.graphOptions.timeLimit.run("activate", () => code.activate(host)).catch(() => {});
    code.graph?.retire();
    return this.settingsSchema;
  }

  started(reason: Hooks["session_start"]["reason"]): Promise<void> {
    return this.bounded(
      "session_start",
      this.services.dispatcher.fireAtOnce("session_start", { reason }, { only: this.id }),
    );
  }

  ended(reason: Hooks["session_end"]["reason"]): Promise<void> {
    return this.bounded(
      "session_end",
      this.services.dispatcher.fireAtOnce("session_end", { reason }, { only: this.id }),
    );
  }

  async deactivate(): Promise<void> {
    const { scope } = this;
    this.scope = undefined;
    if (scope) await this.dispose(scope);
    this.code?.graph?.endActivation();
  }

  private async adopt(plugin: FolderPlugin<PluginHost>): Promise<Code> {
    const { spec } = this.declared;
    const wasFetched = spec !== undefined && isInstallSpec(spec);
    this.watched = new WatchedFiles(wasFetched ? [] : ((await plugin.files?.()) ?? []));
    return { activate: (host) => plugin.activate(host) };
  }

  private async bounded(hook: string, firing: Awaitable<unknown>): Promise<void> {
    if (!(firing instanceof Promise)) return;
    await withDeadline(firing, SESSION_HOOK_LIMIT_MS, "It did not finish.").catch((error) =>
      this.services.dispatcher.failed(this.id, hook, error),
    );
  }

  private async dispose(scope: Scope): Promise<void> {
    await scope.dispose((error) => this.services.dispatcher.failed(this.id, "a clean-up", error));
    this.services.dispatcher.forget(this.id);
  }

  private fail(cause: unknown, graph: ModuleGraph | undefined): undefined {
    this.services.log.write(this.id, cause);
    this.failure = { message: graph?.explain(cause) ?? messageOf(cause), cause };
  }
}

function activatorOf(exported: { activate?: unknown; default?: unknown }): Code["activate"] {
  const fallback = Object(exported.default ?? exported);
  const activate = [exported.activate, fallback.activate, fallback].find((value) => typeof value === "function");
  if (activate) return activate;
  if (["tools", "instructions", "providers"].some((key) => key in fallback)) return (host) => host.add(fallback);
  throw new Error("A plugin exports activate(host), or {tools, instructions} as its default.");
}
