import { messageOf } from "../../kit/errors.ts";
import { topics } from "../../plugins/api/topics.ts";
import { registerCommands } from "../commands/index.ts";
import { detectModel } from "../models/choose.ts";
import type { Setup } from "../runtime/options.ts";
import type { SessionParts } from "./assemble.ts";
import { announceStaleCopies } from "./stale-copies.ts";

type Activating = Pick<SessionParts, "plugins" | "loader" | "settings" | "editor">;

/** Loads the plugins, and throws if the set-up names a plugin or a setting that cannot be. */
export async function activatePlugins(parts: Activating): Promise<void> {
  await parts.plugins.activate();
  await checkOverrides(parts);
}

/** This loads any plugin that a setting names. */
export async function checkOverrides({ loader, settings, editor }: Activating): Promise<void> {
  for (const { key } of settings.overrides) if (!loader.get(key.split(".")[0] ?? "")?.failure) await editor.find(key);
}

/** The order of a start: commands, plugins, the conversation, the model, and then the plugins' `session_start`. */
export async function start(parts: SessionParts, setup: Setup): Promise<void> {
  const { host, loader, models, conversations, sessionStore, reloads } = parts;
  registerCommands(parts);
  await activatePlugins(parts);
  const resumed = await sessionToResume(parts, setup);
  if (resumed) await conversations.resume(resumed);
  await selectModel(parts, setup, resumed && sessionStore.get(resumed)?.model);
  await loader.startAll();
  if (!models.current && !models.unusable) {
    const found = await detectModel(models);
    if (found) host.ui.print(`Using ${(await models.select(found.id)).id} (${found.why}). /model changes it.`);
  }
  reloads.announceOffers();
  announceStaleCopies(loader.discovery.plugins, host.ui);
}

async function sessionToResume(
  parts: Pick<SessionParts, "host" | "sessionStore">,
  { resume, allFolders = false }: Setup,
): Promise<string | undefined> {
  if (typeof resume === "string")
    return parts.sessionStore.find(resume, allFolders ? undefined : parts.host.roots.cwd).id;
  return resume && (await import("../commands/pick-session.ts")).pickSession(parts, allFolders);
}

async function selectModel(
  { settings, models, host }: Pick<SessionParts, "settings" | "models" | "host">,
  { baseUrl }: Setup,
  sessionModel: string | null | undefined,
): Promise<void> {
  const isGiven = settings.overrides.some(({ key }) => key === "model");
  // An address that is given for a session is that of the session's model, and no place for the stored model's key.
  const chosen = baseUrl && sessionModel && !isGiven ? sessionModel : settings.shell.model;
  const wanted = chosen ?? sessionModel ?? (baseUrl && "openai-compatible");
  if (!wanted) return;
  if (baseUrl) models.redirect = { provider: wanted.split(":")[0] ?? "", baseUrl };
  try {
    const { id, provider } = await models.select(wanted);
    const key = baseUrl && !isGiven && models.keys.source(models.provider(provider));
    if (key) {
      const message = `--base-url sends the requests of ${id} to ${new URL(baseUrl).host}, with ${key}. Give --model to choose the provider yourself.`;
      host.emit(topics.problems, { level: "warning", message });
    }
    if (sessionModel && id !== sessionModel && !isGiven)
      host.ui.print(`This session used ${sessionModel}, and goes on with ${id}. /model changes it.`);
  } catch (error) {
    if (baseUrl || isGiven) throw error;
    // Another model is not picked instead: the user may have chosen this one to keep their code local.
    models.unusable = `The model ${wanted} cannot be used. ${messageOf(error)}`;
  }
}
