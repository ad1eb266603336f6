import { messageOf, UsageError } from "../../kit/errors.ts";
import type { SessionEvent } from "../../plugins/api/events.ts";
import type { Sessions } from "../../plugins/api/host.ts";
import { type Blame, Dispatcher } from "../../plugins/dispatch.ts";
import { createHost } from "../../plugins/host.ts";
import { Log } from "../../plugins/log.ts";
import { Registry } from "../../plugins/registry.ts";
import type { Frontend, Services } from "../../plugins/services.ts";
import { Children } from "../../plugins/system/children.ts";
import { AgentRuntime } from "../agent/agent.ts";
import { Keys } from "../models/keys.ts";
import { Models } from "../models/models.ts";
import type { Setup } from "../runtime/options.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { Trust } from "../runtime/trust.ts";
import { SettingsEditor } from "../settings/editor.ts";
import { Settings } from "../settings/settings.ts";
import { Accounts } from "../sign-in/accounts.ts";
import { conversationHome } from "../store/conversation.ts";
import { createStateStore } from "../store/plugin-state.ts";
import { createBlocks } from "./blocks.ts";
import { Conversations } from "./conversations.ts";
import { Inventory } from "./inventory.ts";
import { Plugins } from "./plugins.ts";
import { publish } from "./publish.ts";
import { Queue } from "./queue.ts";
import { Recorder } from "./recorder.ts";
import { Reloads } from "./reloads.ts";
import { createRoots } from "./roots.ts";
import { Router } from "./router.ts";
import { sessionApi } from "./session-api.ts";
import { Turns } from "./turns.ts";

/** What the parts need of the session that holds them. */
interface Outlets {
  emit(event: SessionEvent): void;
  frontend(): Frontend;
  open: Sessions["open"];
}

export type SessionParts = ReturnType<typeof assemble>;

/** Makes a session's parts, each after those that it uses. Only the loader is told of later ones, through `services`. */
export function assemble(runtime: Runtime, setup: Setup, outlets: Outlets) {
  const { paths, settingsStore } = runtime;
  const { env } = runtime.options;
  const { frontend } = outlets;
  const redraw = () => frontend().redraw();
  const recorder = new Recorder(() => conversations.current);
  const emit = (event: SessionEvent) => {
    recorder.add(event);
    if (event.type === "conversation" && event.reason !== "fork") turns.forgetNotes();
    outlets.emit(event);
  };

  const roots = createRoots({ ...setup, home: paths.home });
  const log = new Log(paths.state, setup.debug ?? false);
  const registry = new Registry(redraw);
  const dispatcher = new Dispatcher(registry, log, redraw, (error): Blame | undefined => loader.blame(error));
  const report = (error: unknown) => {
    const usageError = error instanceof UsageError;
    const blame = usageError ? undefined : dispatcher.record("clai", error);
    dispatcher.problem("error", messageOf(error) + (blame ? `\n(plugin ${blame.id}, ${blame.place})` : ""));
    emit({ type: "line_failed", message: messageOf(error), usageError });
  };
  const children = new Children({ cwd: roots.cwd, env }, dispatcher);
  const settings = new Settings(settingsStore, setup.overrides ?? [], (message) => runtime.warnings.emit(message));
  const sessionStore = runtime.sessionStore(settings.shell.wal);
  const trust = new Trust(settingsStore, roots.project, roots.repository, setup.trustProject ?? false);
  const blocks = createBlocks(emit);

  const plugins = new Plugins({ runtime, setup, roots, trust, settings, services: (): Services => services });
  const { loader } = plugins;
  const home = conversationHome(sessionStore, roots.cwd, (message) => dispatcher.problem("warning", message));
  const conversations: Conversations = new Conversations({ home, dispatcher, loader, emit });
  const conversation = () => conversations.current;
  const models = new Models(
    { env, registry, dispatcher, settings, log, cacheDir: paths.cache, sessionId: () => conversation().id },
    new Keys(settingsStore, env, children),
  );
  const agent = new AgentRuntime({
    registry,
    dispatcher,
    settings,
    log,
    roots,
    models,
    record: (usage) => conversations.record(usage),
    obstacle: () => loader.obstacle(),
    permit: (request) => frontend().permit(request),
  });
  const queue = new Queue(report, redraw);
  const turns: Turns = new Turns({
    dispatcher,
    settings,
    queue,
    agent,
    recorder,
    instructions: setup.instructions,
    conversation,
    obstacle: () => loader.obstacle() ?? models.obstacle(),
    emit,
  });
  const isBuiltIn = (id: string) => (loader.get(id)?.declared.source ?? "built-in") === "built-in";
  const reloads = new Reloads({ loader, registry, dispatcher, settings, trust, paths, queue, agent, blocks });
  const awaitingTrust = () => reloads.awaitingTrust();
  const router = new Router({ registry, dispatcher, queue, turns, emit, report, isBuiltIn, awaitingTrust });
  const editor = new SettingsEditor({ settings, loader, models, reloads, emit });

  const accounts: Accounts = new Accounts({ signIns: models.keys.signIns, env, children, host: () => host });

  const inventory = new Inventory({ registry, dispatcher, settings, loader });
  const services: Services = {
    registry,
    dispatcher,
    log,
    children,
    roots,
    paths,
    env,
    frontend,
    blocks,
    agent,
    session: sessionApi({ conversations, router, turns, queue, models, editor, emit }),
    sessions: { open: outlets.open, list: (options) => sessionStore.summaries(options) },
    gate: agent.gate,
    state: createStateStore(settingsStore, roots, conversation),
    config: {
      get: (key) => editor.get(key),
      isSet: (key) => settings.keys().includes(key),
      set: (key, value, options) => editor.set(key, value, options),
    },
    settingsFor: (id, schema, declared) => settings.forPlugin(id, schema, declared),
    reload: (id) => reloads.request(id),
    account: (owner, address, signIn) => accounts.open(owner, address, signIn),
    browse: (address) => accounts.browse(address),
    async replay(plugin, options) {
      const { replayPlugin } = await import("../plugin-replay/index.ts");
      return replayPlugin({ services, loader, modules: plugins.modules, sessionStore }, plugin, options);
    },
    trusts: (offer) => trust.trusts(offer),
    isBuiltIn,
    inspect: () => ({
      ...inventory.of(models.current?.profile ?? "full"),
      keyVariables: models.providers().flatMap(({ keyVariables = [] }) => keyVariables),
    }),
  };
  // The shell's own commands and keys go through the public API too.
  const host = createHost(registry.createScope("clai", -1), services);
  publish(host, emit);

  const forPlugins = { registry, dispatcher, plugins, loader, reloads, trust, accounts, children, log };
  const forLines = { queue, router, turns, agent, conversations, models };
  return { ...forPlugins, ...forLines, host, settings, editor, settingsStore, sessionStore };
}
