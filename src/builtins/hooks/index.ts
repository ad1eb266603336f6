import { existsSync } from "node:fs";
import { join } from "node:path";
import { ancestors, type PluginHost, topics } from "clai";
import { claudeSettingsFiles, findingOf } from "clai/unstable";
import type { Engine } from "./engine.ts";

const SETTINGS_FILES = [".clai/settings.json", ".claude/settings.json", ".claude/settings.local.json"];

export async function activate(host: PluginHost): Promise<void> {
  const { roots, paths } = host;
  const own = join(paths.config, "hooks.json");
  const files = {
    own: existsSync(own) ? own : undefined,
    projectFolders: ancestors(roots.cwd, roots.project)
      .reverse()
      .filter((folder) => existsSync(join(folder, ".clai/settings.json"))),
    claude: claudeSettingsFiles(host),
  };
  const inFolder = (folder: string) => SETTINGS_FILES.map((name) => join(folder, name));
  host.provide(topics.offerSources, ancestors(roots.cwd, roots.project).flatMap(inFolder));
  let loading: Promise<Engine> | undefined;
  let hasStarted = false;
  const load = () => (loading ??= import("./engine.ts").then(({ Engine }) => new Engine(host, files)));
  const provided = host.provided(topics.commandHooks, async () => {
    const { catalogue } = await load();
    if (hasStarted) catalogue.tell();
  });
  if (files.own || files.projectFolders.length + files.claude.length + provided.length > 0) await load();

  // These wait for the engine, which may still be loading for a plugin that has just provided hooks.
  host.on("session_start", async ({ reason }) => {
    hasStarted = true;
    const engine = await loading;
    engine?.catalogue.tell();
    engine?.session.started(reason);
  });
  host.on("session_end", async ({ reason }) => (await loading)?.session.ended(reason));
  host.on("turn_start", async (event) => (await loading)?.session.prompted(event));
  host.diagnose(async () => {
    const catalogue = (await loading)?.catalogue;
    return catalogue ? [...catalogue.findings(), ...catalogue.shortfalls.map((each) => findingOf("hooks", each))] : [];
  });

  host.commands.register({
    name: "hooks",
    description: "List command hooks, with their last results",
    group: "Set-up",
    duringTurn: true,
    yields: true,
    async run() {
      const none = `There is no hook. Add one to ${own}, then /plugins reload ${host.id}.`;
      const engine = await loading;
      host.ui.print(engine?.listing() || none);
      engine?.catalogue.offerChangedScripts();
    },
  });
}
