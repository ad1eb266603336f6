import { firstWord } from "../../kit/shell-words.ts";
import type { Command } from "../../plugins/api/host.ts";
import { EFFORTS } from "../settings/shell-schema.ts";
import type { Using } from "./parts.ts";
import { PLUGIN_ACTIONS } from "./plugin-actions.ts";

/** Words after a command that switches sessions are likely a name or a first prompt. */
const AFTER_SWITCHING = "Then send a prompt, or name the session with /name.";

/** The shell's own commands. What they do loads on first use. */
export function registerCommands(parts: Using): void {
  const { commands, session, ui } = parts.host;
  const info = () => import("./info.ts");
  const models = () => import("./models.ts");
  const sessions = () => import("./sessions.ts");
  const providerNames = () =>
    parts.models
      .providers()
      .filter(({ create }) => !create)
      .map(({ name }) => name);

  commands.register({
    name: "help",
    soughtAs: ["?", "hotkeys", "keybindings", "skills"],
    group: "Everyday",
    description: "List commands and keys",
    duringTurn: true,
    run: async (name) => (await import("./help.ts")).help(parts.host, name),
  });
  commands.register({
    name: "status",
    soughtAs: ["session"],
    group: "Everyday",
    description: "Show the version, the model, and what is loaded",
    duringTurn: true,
    yields: true,
    run: async () => (await import("./status.ts")).status(parts),
  });
  commands.register({
    name: "tools",
    group: "Set-up",
    description: "List the agent's tools",
    duringTurn: true,
    run: async () => (await info()).tools(parts.host),
  });
  commands.register({
    name: "model",
    group: "Everyday",
    usage: "[PROVIDER:NAME]",
    description: "Choose the model",
    duringTurn: true,
    run: async (args) => (await models()).model(parts, args),
  });
  commands.register({
    name: "effort",
    group: "Everyday",
    usage: "[LEVEL]",
    description: "Set how hard the model thinks",
    duringTurn: true,
    complete: () => [...EFFORTS, "default"],
    async run(level) {
      if (level) await parts.editor.set("effort", level === "default" ? undefined : level);
      ui.print(`Effort: ${parts.settings.shell.effort ?? "the model's default"}.`);
    },
  });
  commands.register({
    name: "login",
    group: "Set-up",
    usage: "[PROVIDER [ACCOUNT]]",
    description: "Sign in, store a key, or name a server",
    complete: providerNames,
    run: async (args, { signal }) => (await import("./login.ts")).login(parts, args, signal),
  });
  commands.register({
    name: "logout",
    group: "Set-up",
    usage: "[PROVIDER]",
    description: "Sign out, or delete a stored key",
    complete: providerNames,
    run: async (args) => (await import("./login.ts")).logout(parts, args),
  });
  const startNew = async () => {
    await session.startNew();
    ui.print("New session.");
  };
  commands.register({
    name: "new",
    group: "Everyday",
    description: "Start a new session",
    noArguments: AFTER_SWITCHING,
    run: startNew,
  });
  commands.register({
    name: "clear",
    standsFor: "new",
    group: "Other names",
    description: "As /new",
    noArguments: AFTER_SWITCHING,
    yields: true,
    run: startNew,
  });
  commands.register({
    name: "resume",
    soughtAs: ["sessions", "continue"],
    group: "Everyday",
    usage: "[ID|--all-folders]",
    description: "Reopen, search or delete sessions",
    run: async (args) => (await sessions()).resume(parts, args),
  });
  commands.register({
    name: "name",
    soughtAs: ["rename"],
    group: "Sessions",
    usage: "[NAME]",
    description: "Name this session",
    duringTurn: true,
    keepsOrder: true,
    run(name) {
      if (name) session.rename(name);
      ui.print(`Session ${session.id}${session.name ? ` is named "${session.name}"` : " has no name"}.`);
    },
  });
  commands.register({
    name: "fork",
    soughtAs: ["branch", "clone", "btw"],
    group: "Sessions",
    description: "Go on in a copy of this session",
    noArguments: AFTER_SWITCHING,
    run: async () => (await sessions()).fork(parts.host),
  });
  commands.register({
    name: "export",
    group: "Sessions",
    usage: "[FILE]",
    description: "Save this session as Markdown",
    run: async (args) => (await sessions()).exportSession(parts.host, args),
  });
  commands.register({
    name: "root",
    soughtAs: ["add-dir"],
    group: "Set-up",
    usage: "[add PATH]",
    description: "List or open the folders that file tools may use",
    duringTurn: true,
    run: async (args) => (await info()).root(parts.host, args),
  });
  const set: Command = {
    name: "set",
    group: "Set-up",
    usage: "[KEY [VALUE]]",
    description: "Show or change settings",
    complete: async (args) => (args.includes(" ") ? [] : (await parts.editor.fields()).map(({ key }) => key)),
    run: async (args) => (await import("./settings.ts")).set(parts, args),
  };
  commands.register({ ...set, soughtAs: ["settings"] });
  commands.register({
    ...set,
    name: "config",
    standsFor: "set",
    group: "Other names",
    description: "As /set",
    yields: true,
  });
  const plugins: Command = {
    name: "plugins",
    group: "Set-up",
    usage: "[ACTION [ID]]",
    description: "Manage plugins",
    complete: (args) =>
      args.includes(" ") ? parts.loader.all.map(({ id }) => `${firstWord(args)[0]} ${id}`) : PLUGIN_ACTIONS,
    run: async (args, { signal }) => (await import("./plugins.ts")).plugins(parts, args, signal),
  };
  commands.register({ ...plugins, soughtAs: ["reload", "extensions"] });
  commands.register({
    ...plugins,
    name: "plugin",
    standsFor: "plugins",
    group: "Other names",
    description: "As /plugins",
    yields: true,
  });
  commands.register({
    name: "trust",
    group: "Set-up",
    description: "Review and approve what this project offers",
    noArguments: "To take an approval back, run clai trust --revoke.",
    run: async () => (await import("./trust.ts")).trust(parts),
  });
  commands.register({
    name: "logs",
    group: "Set-up",
    usage: "[ID]",
    description: "Show what plugins logged",
    duringTurn: true,
    run: async (args) => (await info()).logs(parts, args),
  });
  commands.register({
    name: "quit",
    group: "Everyday",
    aliases: ["exit", "q"],
    description: "Leave clai",
    duringTurn: true,
    run: () => session.quit(),
  });
  if (!ui.interactive) return;
  ui.key({
    action: "cycle_model",
    keys: ["alt+m"],
    description: "Switch to the next recent model",
    run: async () => (await models()).cycleModel(parts),
  });
}
