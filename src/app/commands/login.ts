import { UsageError } from "../../kit/errors.ts";
import type { MenuItem } from "../../plugins/api/dialogs.ts";
import type { Provider } from "../../plugins/api/models.ts";
import type { App } from "../app.ts";
import { useModel } from "./models.ts";

/** Also the first screen of a user who has no model. */
export async function login(app: App, name: string): Promise<void> {
  if (!app.frontend.interactive)
    throw new UsageError("/login needs a terminal. In a script, set the provider's key variable.");
  if (name) return storeKey(app, app.models.provider(name));
  const providers = app.models.providers();
  const items: MenuItem<() => Promise<void>>[] = [
    ...providers
      .filter(({ keyVariables, keyOptional }) => keyVariables && !keyOptional)
      .map((provider) => ({
        label: `Paste a key for ${provider.name}`,
        detail: app.models.keys.source(provider),
        value: () => storeKey(app, provider),
      })),
    { label: "Name a server", detail: "any that speaks Chat Completions", value: () => nameServer(app) },
    ...providers.flatMap(({ name: id, trial }) =>
      trial ? [{ label: trial.label, value: () => runTrial(app, id, trial.prompt) }] : [],
    ),
  ];
  const answer = await app.frontend.menu({ title: "Choose a model for clai", items: () => items });
  if (answer.status === "answered") await answer.value();
  if (!app.models.current) app.frontend.print("No model is set. /login opens that menu again.");
}

export function logout({ core, models, frontend }: App, name: string): void {
  const provider = models.provider(name || (models.current?.provider ?? ""));
  const had = core.store.apiKey(provider.name) !== undefined;
  core.store.setApiKey(provider.name, undefined);
  const left = models.keys.source(provider);
  frontend.print(
    `${had ? "Deleted the" : "There is no"} stored key for ${provider.name}.${left ? ` It still gets one from ${left}.` : ""}`,
  );
}

async function storeKey(app: App, provider: Provider): Promise<void> {
  const answer = await app.frontend.ask({
    prompt: `Key for ${provider.name}:`,
    secret: true,
    hint: "stored where only you can read it",
  });
  const key = answer.status === "answered" ? answer.value.trim() : "";
  if (!key) return;
  if (!/^[\x21-\x7e]+$/.test(key))
    throw new UsageError("That is not a key: it has spaces or unusual characters. Nothing was stored.");
  app.core.store.setApiKey(provider.name, key);
  app.frontend.print(`Stored the key for ${provider.name}.`);
  const current = app.models.current && app.models.provider(app.models.current.provider);
  if (!current || current.trial) await useModel(app, provider.name);
}

async function nameServer(app: App): Promise<void> {
  const answer = await app.frontend.ask({ prompt: "Server URL:", hint: "such as http://127.0.0.1:8080/v1" });
  if (answer.status !== "answered" || !answer.value.trim()) return;
  const url = answer.value
    .trim()
    .replace(/^(?!\w+:\/\/)/, "http://")
    .replace(/(?<=\/\/[^/]+)\/?$/, "/v1");
  const name = URL.canParse(url) ? new URL(url).host.replace(/\W+/g, "-") : "server";
  await app.config.set(`providers.${name}`, { base_url: url }, { save: true });
  app.frontend.print(`Stored it as the provider ${name}. If it needs a key: /login ${name}`);
  await useModel(app, name);
}

async function runTrial(app: App, provider: string, prompt: string): Promise<void> {
  await app.session.setModel(provider);
  app.session.submit(prompt);
}
