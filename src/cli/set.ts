import { readFileSync } from "node:fs";
import type { App } from "../app/app.ts";
import { listSettings } from "../app/commands/settings.ts";
import { messageOf, UsageError } from "../kit/errors.ts";
import { plural } from "../kit/format.ts";
import { readableText, readJsonFile } from "../kit/text-files.ts";
import { formatValue } from "../menus/fields.ts";
import type { Json } from "../plugins/api/messages.ts";
import { parseValue, whyRefused } from "../plugins/setting-values.ts";

const SECRET_NAME = /^(.*[-_.])?(authorization|auth|key|apikey|token|secret|password|cookie)$/i;

export async function setSubcommand(app: App, [key, ...rest]: readonly string[]): Promise<string> {
  const { config } = app;
  const text = rest.join(" ");
  if (!key) return listSettings(await config.fields());
  if (key === "--export") return exportSettings(app);
  if (key === "--import") return importSettings(app, text || "-");
  if (key === "--reset") return config.set(text, undefined, { save: true }).then(() => "");
  if (rest.length > 0) return config.setText(key, text).then(() => "");
  return formatValue((await config.find(key)).value);
}

/** Stored keys are in another table. Headers and fields that are named like secrets are left out too. */
function exportSettings({ core }: App): string {
  const settings = Object.fromEntries([...core.settings.stored].sort(([a], [b]) => (a < b ? -1 : 1)));
  const document = { settings, plugins: Object.fromEntries(core.store.switches()) };
  return JSON.stringify(
    document,
    (name, value) =>
      typeof value === "string" && SECRET_NAME.test(name) && !name.startsWith("keys.") ? undefined : value,
    2,
  );
}

/** All or nothing. Settings of a plugin that is not here yet are kept for when it is. */
async function importSettings({ core, config, loader }: App, file: string): Promise<string> {
  const document = Object(file === "-" ? parseValue(readableText(readFileSync(0)) ?? "") : readJsonFile(file));
  if (typeof document.settings !== "object" || !document.settings)
    throw new UsageError(`${file} is not what \`clai set --export\` writes.`);
  const entries = Object.entries<Json>(document.settings);
  for (const [key, value] of entries) {
    if (key.includes(".") && !core.settings.shellField(key) && !loader.get(key.split(".")[0] ?? "")) continue;
    const refusal = await config.find(key).then(({ schema }) => whyRefused(schema, value), messageOf);
    if (refusal) throw new UsageError(`Nothing was imported. ${key}: ${refusal}`);
  }
  core.store.db.transaction(() => {
    for (const [key, value] of entries) core.store.setSetting(key, value);
    for (const [id, enabled] of Object.entries(Object(document.plugins))) core.store.setSwitch(id, enabled === true);
  });
  return `Imported ${plural(entries.length, "setting")}.`;
}
