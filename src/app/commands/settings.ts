import { columns } from "../../kit/format.ts";
import { firstWord } from "../../kit/shell-words.ts";
import { type Field, fieldsMenu, formatValue } from "../../menus/fields.ts";
import type { Menu } from "../../plugins/api/dialogs.ts";
import type { App } from "../app.ts";

export async function set(app: App, args: string): Promise<void> {
  const [key, text] = firstWord(args);
  if (text) await app.config.setText(key, text);
  if (key) return app.frontend.print(`${key} = ${formatValue((await app.config.find(key)).value)}`);
  const answer = await app.frontend.menu(settingsMenu(app));
  if (answer.status === "no_terminal") app.frontend.print(listSettings(await app.config.fields()));
}

export function settingsMenu({ config }: App, pluginId?: string): Menu<Field> {
  return fieldsMenu(pluginId ? `Settings of ${pluginId}` : "Settings", {
    fields: () => config.fields(pluginId),
    set: (key, value) => config.set(key, value, { save: true }),
  });
}

export function listSettings(fields: readonly Field[]): string {
  return columns(fields.map(({ key, value }) => [key, formatValue(value)])).join("\n");
}
