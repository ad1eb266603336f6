import { resolve } from "node:path";
import { messageOf, UsageError } from "../kit/errors.ts";
import { didYouMean } from "../kit/nearest.ts";
import { readTextFile } from "../kit/text-files.ts";
import type { App } from "./app.ts";
import { registerCommands } from "./commands/index.ts";
import { detectModel } from "./models/choose.ts";
import { Conversation } from "./store/conversation.ts";

/** Loads the plugins, and throws if the command line names a plugin or a setting that cannot be. */
export async function activatePlugins(app: App, only?: string): Promise<void> {
  const { loader, core } = app;
  for (const warning of core.earlyWarnings.splice(0)) core.dispatcher.problem("warning", warning);
  await loader.refresh();
  const known = [...loader.all, ...loader.discovery.project].map(({ id }) => id);
  for (const [id, on] of app.switches) {
    if (!known.includes(id)) throw new UsageError(`There is no plugin "${id}".${didYouMean(id, known)}`);
    if (on && !loader.get(id))
      throw new UsageError(`${id} is this project's plugin. Approve it first, or pass --trust-project.`);
  }
  await loader.activateAll(only);
  for (const { failure, declared } of loader.all) {
    if (failure?.cause instanceof UsageError) throw failure.cause;
    if (failure && declared.adapt) throw new Error(`--agent: ${failure.message}`);
  }
  for (const { key } of core.settings.overrides)
    if (!loader.get(key.split(".")[0] ?? "")?.failure) await app.config.find(key);
}

/** Brings an app to where it takes lines. `ready` runs last, before any line that was sent early. */
export async function start(app: App, ready?: () => Promise<void>): Promise<void> {
  const { options } = app.core;
  app.instructions = readInstructions(options.instructions, options.cwd);
  registerCommands(app);
  await activatePlugins(app);
  const resumed = await sessionToResume(app);
  if (resumed) await app.openSession("resume", () => Conversation.resume(app.home, resumed));
  await selectModel(app, resumed && app.core.sessions.get(resumed)?.model);
  app.started = true;
  await app.loader.startAll();
  if (!app.models.current && !app.models.unusable) {
    const found = await detectModel(app.models);
    if (found) app.frontend.print(`Using ${(await app.models.select(found.id)).id} (${found.why}). /model changes it.`);
  }
  app.reloads.announceOffers();
  await ready?.();
  app.queue.start();
}

async function sessionToResume(app: App): Promise<string | undefined> {
  const { options, roots } = app.core;
  if (typeof options.resume === "string")
    return app.core.sessions.find(options.resume, options.allFolders ? undefined : roots.cwd).id;
  return options.resume && (await import("./commands/pick-session.ts")).pickSession(app, options.allFolders ?? false);
}

async function selectModel({ core, models }: App, sessionModel: string | null | undefined): Promise<void> {
  const { baseUrl } = core.options;
  const wanted = core.settings.shell.model ?? sessionModel ?? (baseUrl && "openai-compatible");
  if (!wanted) return;
  if (baseUrl) models.redirect = { provider: wanted.split(":")[0] ?? "", baseUrl };
  try {
    await models.select(wanted);
  } catch (error) {
    if (baseUrl || core.settings.overrides.some(({ key }) => key === "model")) throw error;
    // Another model is not picked instead: the user may have chosen this one to keep their code local.
    models.unusable = `The model ${wanted} cannot be used. ${messageOf(error)}`;
  }
}

function readInstructions(given: string | undefined, cwd: string): string | undefined {
  if (!given?.startsWith("@")) return given;
  const text = readTextFile(resolve(cwd, given.slice(1)));
  if (text === undefined) throw new UsageError(`--instructions: there is no file ${given.slice(1)}.`);
  return text;
}
