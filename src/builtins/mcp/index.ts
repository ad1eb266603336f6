import { type PluginHost, topics } from "clai";
import { isThere } from "clai/unstable";
import type { Fleet } from "./fleet.ts";
import { claudeFile, ownFile, projectPlaces } from "./places.ts";
import { settingsSchema } from "./settings.ts";

export async function activate(host: PluginHost): Promise<void> {
  const settings = host.settings(settingsSchema());
  const claude = isThere(claudeFile(host)) ? (await import("./claude.ts")).readClaudeServers(host) : undefined;

  // The rest of the plugin loads with the first server, which another plugin or the user may bring later.
  let fleet: Fleet | undefined;
  let loading: Promise<Fleet> | undefined;
  let running = false;
  const load = () => {
    loading ??= import("./fleet.ts").then(({ Fleet }) => {
      fleet = new Fleet(host, settings, claude);
      if (running) fleet.start();
      return fleet;
    });
    return loading;
  };
  const provided = host.provided(topics.mcpServers, async () => (fleet ? fleet.update() : void (await load())));
  const places = projectPlaces(host);
  host.provide(topics.offerSources, places);
  const hasFile = [ownFile(host), ...places].some(isThere);
  const named = Object.keys({ ...settings.servers, ...claude?.everywhere, ...claude?.here });
  if (hasFile || provided.length > 0 || named.length > 0 || claude?.problem) await load();

  host.on("session_start", async () => {
    await loading;
    running = true;
    fleet?.start();
  });
  host.on("session_end", async ({ reason }) => {
    if (!["quit", "disable", "reload"].includes(reason)) return;
    running = false;
    await fleet?.stop();
  });
  host.on("turn_start", async (event) => {
    await (await loading)?.beforeTurn(event);
  });
  host.diagnose(async () => {
    const loaded = await loading;
    return loaded ? (await import("./doctor.ts")).findings(host, loaded) : [];
  });

  host.commands.register({
    name: "mcp",
    usage: "[NAME | add | remove | login | logout | restart]",
    description: "List, add, sign in to or restart MCP servers",
    group: "Set-up",
    duringTurn: true,
    complete: async () => (await import("./command.ts")).completions(fleet?.servers ?? []),
    run: async (args, { signal }) => (await import("./command.ts")).runCommand(host, await load(), args, signal),
  });
  host.commands.subcommand("mcp", async (args) =>
    (await import("./command.ts")).runSubcommand(host, await load(), args),
  );
}
