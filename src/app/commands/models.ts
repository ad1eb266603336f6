import { z } from "zod";
import { fieldsMenu, objectFields } from "../../menus/fields.ts";
import { modelMenu } from "../../menus/model-menu.ts";
import type { App } from "../app.ts";
import { allModels } from "../models/choose.ts";
import { modelSettingsSchema } from "../settings/shell-schema.ts";

const RECENT_MODELS = 5;

function recentModels({ host }: App) {
  return host.state("recent_models", "user", z.array(z.string()).default([]));
}

export async function model(app: App, wanted: string): Promise<void> {
  const id = wanted || (await pickModel(app));
  if (id) await useModel(app, id);
}

/** Switches to a model and makes it the default. */
export async function useModel(app: App, wanted: string): Promise<void> {
  const before = app.models.current?.id;
  const { id, provider } = await app.models.info(wanted);
  // A model that only this run's flags or plugins can reach would be a broken default.
  const lasting =
    provider !== app.models.redirect?.provider && !app.models.provider(provider).trial && provider !== "agent";
  await app.config.set("model", id, { save: lasting });
  const recent = recentModels(app);
  recent.set([...new Set([id, ...(before ? [before] : []), ...recent.get()])].slice(0, RECENT_MODELS));
  app.frontend.print(`Model: ${id}.`);
}

export async function cycleModel(app: App): Promise<void> {
  const providers = app.models.providers().map(({ name }) => name);
  const recent = recentModels(app)
    .get()
    .filter((id) => providers.includes(id.split(":")[0] ?? ""));
  const current = app.models.current?.id ?? "";
  const next = recent[(recent.indexOf(current) + 1) % recent.length];
  if (next && next !== current) await app.session.setModel(next);
  else app.frontend.print("There is no other recent model. Pick one with /model.");
}

async function pickModel(app: App): Promise<string | undefined> {
  const settingsOf = (id: string) => {
    const read = () => app.core.settings.shell.models[id] ?? {};
    const write = (values: ReturnType<typeof read>) =>
      app.config.set(`models.${id}`, Object.keys(values).length > 0 ? values : undefined, { save: true });
    return fieldsMenu(id, objectFields(modelSettingsSchema(), read, write));
  };
  const answer = await app.frontend.menu(modelMenu(await allModels(app.models), app.models.current?.id, settingsOf));
  if (answer.status === "no_terminal") app.frontend.print(`Model: ${app.models.current?.id ?? "none"}.`);
  return answer.status === "answered" ? answer.value : undefined;
}
