import { PluginAdmin } from "../app/commands/plugin-admin.ts";
import { pluginAction } from "../app/commands/plugins.ts";
import { reviewOffers } from "../app/commands/trust.ts";
import { divert } from "../app/process/output.ts";
import type { Setup } from "../app/runtime/options.ts";
import type { Runtime } from "../app/runtime/runtime.ts";
import type { SessionParts } from "../app/session/assemble.ts";
import { Session } from "../app/session/session.ts";
import { activatePlugins, checkOverrides } from "../app/session/start.ts";
import { plainText, revealControls } from "../kit/controls.ts";
import { UsageError } from "../kit/errors.ts";
import type { SessionEvent } from "../plugins/api/events.ts";
import type { Subcommand } from "../plugins/api/host.ts";
import type { Declared } from "../plugins/sources/declared.ts";
import { completionScript } from "./completion.ts";
import type { SubcommandCall } from "./parse.ts";
import { SHELL_SUBCOMMANDS } from "./parse.ts";
import { setSubcommand } from "./set.ts";

type Run = (parts: SessionParts, args: readonly string[]) => Promise<string>;

const RUNS: Readonly<Record<(typeof SHELL_SUBCOMMANDS)[number]["name"], Run>> = {
  set: setSubcommand,
  async plugins(parts, args) {
    for (const { id, declared } of parts.loader.all) {
      if (declared.enabled && declared.pluginSource) await parts.loader.activateAll(id);
    }
    if (!args.includes("--json")) return pluginAction(parts, args);
    return JSON.stringify(new PluginAdmin(parts).list().map(({ id, source, enabled }) => ({ id, source, enabled })));
  },
  async trust(parts, [flag]) {
    if (flag && flag !== "--list" && flag !== "--revoke") throw new UsageError("Write: clai trust [--list | --revoke]");
    await activatePlugins(parts);
    if (flag !== "--list") for (const offer of parts.reloads.offers()) parts.trust.set(offer, !flag);
    const absent = flag === "--revoke" ? parts.trust.revokeAll() : [];
    const also = absent.map((name) => `${revealControls(name)} (off): no longer offered, and its approval is revoked`);
    return [reviewOffers(parts).listing, ...also].join("\n");
  },
  completion: async (parts, [shell = ""]) => completionScript(shell, parts.loader.discovery.plugins),
  login: async (parts, args) => (await import("./login.ts")).loginSubcommand(parts, args),
  logout: async (parts, args) => (await import("./login.ts")).logoutSubcommand(parts, args),
};

export function declaredPlugins(runtime: Runtime, setup: Setup): Promise<readonly Declared[]> {
  return withSession(runtime, { ...setup, roots: [] }, say, async ({ plugins }) => (await plugins.discover()).plugins);
}

/** A session that is never started, so it has no conversation, for the length of `work`. */
export async function withSession<Result>(
  runtime: Runtime,
  setup: Setup,
  listener: (event: SessionEvent) => void,
  work: (parts: SessionParts) => Promise<Result>,
): Promise<Result> {
  const session = new Session(runtime, setup);
  session.on(listener);
  return work(session.parts).finally(() => session.close());
}

export function runSubcommand(runtime: Runtime, setup: Setup, call: SubcommandCall): Promise<number> {
  const { name, owner, args } = call;
  return withSession(runtime, setup, say, async (parts) => {
    if (owner) return runPluginSubcommand(parts, owner, call);
    const own = SHELL_SUBCOMMANDS.find((subcommand) => subcommand.name === name);
    if (!own) throw new UsageError(`No plugin declares the subcommand "${name}".`);
    await parts.loader.refresh();
    const wantsHelp = args[0] === "--help" || args[0] === "-h";
    const output = wantsHelp ? `clai ${name}: ${own.description}` : await RUNS[own.name](parts, args);
    if (output) process.stdout.write(`${plainText(output)}\n`);
    return 0;
  });
}

async function runPluginSubcommand(
  parts: SessionParts,
  owner: string,
  { name, args, allPlugins }: SubcommandCall,
): Promise<number> {
  parts.accounts.presenter = async () => (await import("./stream-presenter.ts")).streamPresenter();
  if (!allPlugins) await parts.plugins.activate(owner);
  // Stdout is the subcommand's, and may carry a protocol, so what other plugins print as they load goes to stderr.
  const restore = divert(process.stdout, (chunk) => process.stderr.write(chunk));
  await (allPlugins ? activatePlugins(parts) : checkOverrides(parts)).finally(restore);
  return subcommandOf(parts, owner, name)(args);
}

export function subcommandOf(parts: SessionParts, owner: string, name: string): Subcommand {
  const plugin = parts.loader.get(owner);
  const run = plugin?.scope?.list("subcommand").find((subcommand) => subcommand.name === name)?.run;
  if (run) return run;
  throw new Error(
    `Plugin ${owner} cannot run "${name}": ${plugin?.failure?.message ?? "it registers no such subcommand."}`,
  );
}

export function say(event: SessionEvent): void {
  if (event.type === "problem") process.stderr.write(`clai: ${plainText(event.message)}\n`);
  if (event.type === "block" && event.source && !event.open) process.stderr.write(`${plainText(event.source)}\n`);
}
