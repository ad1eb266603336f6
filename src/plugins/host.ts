import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { anySignal } from "../kit/abort.ts";
import { didYouMean } from "../kit/nearest.ts";
import { RARELY } from "../kit/parse-rarely.ts";
import { HOOK_DECIDES, type HookName } from "./api/hooks.ts";
import { API_VERSION, type Command, type PluginHost } from "./api/host.ts";
import type { Provider } from "./api/models.ts";
import type { Capability } from "./api/tools.ts";
import type { Topic } from "./api/topics.ts";
import type { Undo } from "./api/ui.ts";
import { warnOfClash } from "./clashes.ts";
import { whileAlive } from "./dead-host.ts";
import { createProvisions } from "./host-provisions.ts";
import { createState } from "./host-state.ts";
import { createUi } from "./host-ui.ts";
import type { Scope, Slots } from "./scope.ts";
import type { Services } from "./services.ts";
import { slipInCapability, slipInStateScope, warnOfSlip } from "./slips.ts";
import type { Declared } from "./sources/declared.ts";
import { builtInToolSpec, toolSpec } from "./tool-spec.ts";

/** The public API, bound to one plugin's scope. */
export function createHost(scope: Scope, services: Services, declared?: Declared): PluginHost {
  const specOf = declared?.source === "built-in" ? builtInToolSpec : toolSpec;
  const { id, signal } = scope;
  const { dispatcher, log, children, sessions, agent, gate, paths, env } = services;
  const alive = <Api extends object>(api: Api) => whileAlive(scope, log, api);

  return alive<PluginHost>({
    id,
    apiVersion: API_VERSION,
    signal,
    paths,
    env,
    claiCommand: [process.execPath, join(paths.install, "dist", "clai.cjs"), "--cfg", paths.config],
    roots: alive(services.roots),
    session: alive(services.session),
    sessions: alive({
      list: (options) => sessions.list(options),
      async open(options) {
        const opening = sessions.open(options);
        const forget = scope.add("cleanup", async () => (await opening.catch(() => undefined))?.close());
        const session = await opening;
        if (signal.aborted) throw new Error(`Plugin ${id} ended while its session was opening.`);
        session.host.defer(forget);
        return session;
      },
    }),
    config: alive(services.config),
    ui: alive(createUi(scope, services)),
    agent: alive({
      run: (options) => agent.run({ ...options, signal: anySignal(signal, options.signal ?? options.parent?.signal) }),
      request: (options) => agent.request({ ...options, signal: anySignal(signal, options.signal) }),
      callTool: (name, input, options) => agent.callTool(name, input, options),
      model: (modelId, options) => agent.model(modelId, options),
      models: () => agent.models(),
    }),
    gate: alive({ ...gate, judge: (decide) => scope.add("judge", decide) }),
    commands: alive({
      register: (command) => registerCommand(scope, services, command),
      subcommand: (name, run) => scope.add("subcommand", { name, run }),
      async complete(name, args = "") {
        const offered = (await services.registry.command(name)?.value.complete?.(args)) ?? [];
        return offered.map((item) => (typeof item === "string" ? { text: item } : item));
      },
    }),
    on: (source: HookName | Topic<unknown>, handler: Slots["hook"]["handler"]) =>
      typeof source === "string" ? onHook(scope, source, handler) : onTopic(scope, services, source, handler),
    emit: (topic, data) => dispatcher.emit(topic, topic.schema.parse(data, RARELY), id),
    ...createProvisions(scope, services),
    add: (capability) => addCapability(scope, services, capability, specOf),
    render: (topic, draw) => addRenderer(scope, services, topic.name, draw as Slots["renderer"]["draw"]),
    settings(schema) {
      if (!schema?.shape) throw new Error("host.settings takes a whole schema: z.object({ … })");
      scope.settingsSchema = schema;
      return services.settingsFor(id, schema, declared?.settings ?? {});
    },
    state(key, stateScope, schema) {
      warnOfSlip(services, id, slipInStateScope(stateScope));
      return alive(createState(id, key, stateScope, schema, services));
    },
    fullScreen: (build, options) =>
      services.frontend().fullScreen(build, { signal: anySignal(signal, options?.signal) }),
    trust(offer) {
      scope.add("offer", offer);
      const isTrusted = services.trusts(offer);
      scope.trusted.set(offer, isTrusted);
      return isTrusted;
    },
    diagnose: (check, options) => scope.add("diagnosis", { ...options, check }),
    spawn: (command, args = [], options = {}) => children.spawn(command, args, options, scope),
    prepareSpawn: async (command, args = [], options = {}) => children.prepare(command, args, options, id),
    async fetch(url, options = {}) {
      if (services.fetch) return services.fetch(url, options);
      const { fetchResponse } = await import("./system/fetch.ts");
      return fetchResponse(new URL(url), { ...options, signal: anySignal(signal, options.signal ?? undefined) }, env);
    },
    account(address, signIn) {
      const account = services.account(id, address, signIn);
      return { ...account, signIn: (options) => account.signIn({ signal: anySignal(signal, options?.signal) }) };
    },
    browse: (address) => services.browse(address),
    inspect: () => services.inspect(),
    reload: (pluginId) => services.reload(pluginId),
    replay: (plugin, options) => services.replay(plugin, { ...options, signal: anySignal(signal, options?.signal) }),
    defer: (cleanup) => scope.add("cleanup", cleanup),
    log: (...parts) => log.write(id, ...parts),
    get dataDir() {
      const folder = join(paths.data, "plugins", id);
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      return folder;
    },
  });
}

function onHook(scope: Scope, name: HookName, handler: Slots["hook"]["handler"]): Undo {
  if (!Object.hasOwn(HOOK_DECIDES, name)) {
    throw new Error(`There is no hook "${name}".${didYouMean(name, Object.keys(HOOK_DECIDES))}`);
  }
  return scope.add("hook", { name, handler });
}

function onTopic(
  scope: Scope,
  { dispatcher }: Services,
  topic: Topic<unknown>,
  handler: Slots["hook"]["handler"],
): Undo {
  if (!topic?.name)
    throw new Error(`host.on takes a hook's name or a topic, and was given ${topic}. Check its spelling.`);
  const undo = scope.add("listener", { topic: topic.name, handler });
  const last = dispatcher.last(topic);
  if (last !== undefined) dispatcher.guard(scope.id, topic.name, () => handler(last as never));
  return undo;
}

/** Redrawing a built-in's topic is meant. Hiding another plugin's renderer seldom is. */
function addRenderer(scope: Scope, services: Services, topic: string, draw: Slots["renderer"]["draw"]): Undo {
  const undo = scope.add("renderer", { topic, draw });
  const rivals = services.registry
    .all("renderer")
    .filter(({ owner, value }) => value.topic === topic && !services.isBuiltIn(owner));
  const [hidden, last] = rivals.slice(-2);
  // Only a renderer that takes its third argument can pass on to the others.
  if (last && last.value.draw.length < 3 && hidden?.owner !== last.owner)
    warnOfClash(
      services,
      `a renderer for ${topic}`,
      hidden?.owner,
      last.owner,
      `${last.owner} draws it, unless it calls next().`,
    );
  return undo;
}

function registerCommand(scope: Scope, services: Services, command: Command): Undo {
  if (typeof command.run !== "function") throw new Error(`Command /${command.name} needs a run function.`);
  for (const name of [command.name, ...(command.aliases ?? [])]) {
    if (!/^[^\s/]+$/.test(name)) throw new Error(`The command name "${name}" must have no spaces and no slash.`);
    if (command.yields) continue;
    const rival = services.registry.command(name);
    if (!rival?.value.yields) warnOfClash(services, `/${name}`, rival?.owner, scope.id, "Rename one.");
  }
  return scope.add("command", command);
}

function addCapability(scope: Scope, services: Services, capability: Capability, specOf: typeof toolSpec): Undo {
  warnOfSlip(services, scope.id, slipInCapability(capability));
  const tools = (capability.tools ?? []).map((tool) => ({ tool, spec: specOf(tool) }));
  const claimsName = ({ tool }: Slots["tool"]) => !tool.replace && !tool.yields;
  for (const { tool } of tools.filter(claimsName)) {
    const rival = services.registry
      .all("tool")
      .find(({ value }) => value.tool.name === tool.name && claimsName(value))?.owner;
    warnOfClash(services, `the tool ${tool.name}`, rival, scope.id, "Rename one, or give it `replace: true`.");
  }
  const undos = [
    ...tools.map((entry) => scope.add("tool", entry)),
    ...(capability.providers ?? []).map((provider) => scope.add("provider", expandTrial(provider, services))),
    ...(capability.instructions ? [scope.add("instructions", capability)] : []),
  ];
  return () => {
    for (const undo of undos) undo();
  };
}

function expandTrial(provider: Provider, { session }: Services): Provider {
  const { name, trial } = provider;
  if (!trial) return provider;
  const run = async () => {
    await session.setModel(name);
    session.submit(trial.prompt);
  };
  return { temporary: true, setUp: { label: trial.label, run }, ...provider };
}
