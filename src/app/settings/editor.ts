import type { z } from "zod";
import { UsageError } from "../../kit/errors.ts";
import { didYouMean } from "../../kit/nearest.ts";
import type { Field } from "../../menus/fields.ts";
import type { SessionEvent } from "../../plugins/api/events.ts";
import type { Json } from "../../plugins/api/messages.ts";
import type { ModelInfo } from "../../plugins/api/models.ts";
import type { Loader } from "../../plugins/loader.ts";
import { interpret, whyRefused } from "../../plugins/setting-values.ts";
import type { Settings } from "./settings.ts";

interface Parts {
  readonly settings: Settings;
  readonly loader: Loader;
  readonly models: { readonly current: ModelInfo | undefined; select(id: string): Promise<unknown> };
  readonly reloads: { settingChanged(pluginId: string): void; watch(): void };
  emit(event: SessionEvent): void;
}

/** The one path by which settings are listed and changed: `/set`, its menu, `clai set` and `host.config`. */
export class SettingsEditor {
  constructor(private readonly parts: Parts) {}

  /** Every setting; with `only`, one plugin's. Plugins that are off are imported only when asked for by id. */
  async fields(only?: string): Promise<Field[]> {
    const { settings, loader } = this.parts;
    const shellKeys = [...Object.keys(settings.shellSchema.shape), ...settings.keys().sort()];
    const fields = only ? [] : [...new Set(shellKeys)].flatMap((key) => this.field(key, settings.shellField(key)));
    for (const plugin of loader.all.filter(({ id }) => !only || id === only)) {
      const { enabled, source } = plugin.declared;
      const readable = only || enabled || source === "built-in";
      const schema = readable ? await plugin.readSchema().catch(() => undefined) : plugin.settingsSchema;
      for (const [name, field] of Object.entries(schema?.shape ?? {}))
        fields.push(...this.field(`${plugin.id}.${name}`, field));
    }
    return fields;
  }

  /** The value in force, for the shell and for plugins whose schema is known. */
  get(key: string): unknown {
    const [id = "", name = ""] = key.split(".");
    const schema = this.parts.settings.shellField(key) ?? this.parts.loader.get(id)?.settingsSchema?.shape[name];
    return schema ? this.field(key, schema)[0]?.value : this.parts.settings.stored.get(key);
  }

  async find(key: string): Promise<Field> {
    const [id = "", ...name] = key.split(".");
    const shellField = this.parts.settings.shellField(key);
    const plugin = shellField || name.length === 0 ? undefined : this.parts.loader.get(id);
    const schema = shellField ?? (await plugin?.readSchema())?.shape[name.join(".")];
    const [field] = this.field(key, schema);
    if (field) return field;
    if (!plugin && this.parts.loader.discovery.project.some((offered) => offered.id === id)) {
      throw new UsageError(
        `${id} is this project's plugin and is not approved. Approve it first: plugins enable ${id}`,
      );
    }
    if (Object.hasOwn(this.parts.settings.shellSchema.shape, key))
      throw new UsageError(`Name one entry, as in ${key}.NAME.`);
    const known = (await this.fields(plugin?.id)).map((candidate) => candidate.key);
    const sameName = known.find((candidate) => candidate.endsWith(`.${key}`));
    throw new UsageError(`There is no setting ${key}.${didYouMean(sameName ?? key, known)}`);
  }

  async setText(key: string, text: string): Promise<void> {
    await this.set(key, interpret(text, (await this.find(key)).schema), { save: true });
  }

  /** Undefined resets the key. A refused value changes nothing. */
  async set(key: string, value: Json | undefined, { save = false } = {}): Promise<void> {
    const { schema } = await this.find(key);
    const refusal = value === undefined ? undefined : whyRefused(schema, value);
    if (refusal) throw new UsageError(`${key} cannot be ${JSON.stringify(value)}: ${refusal}`);
    const { settings, loader, models, reloads, emit } = this.parts;
    // First, so that a model that cannot be selected is not stored.
    if (key === "model" && typeof value === "string" && loader.started) await models.select(value);
    settings.change(key, value, save);
    if (!loader.started) return;
    if (settings.shellField(key)) {
      reloads.watch();
      // The window, the profile or the provider may have changed.
      if (models.current) await models.select(models.current.id);
    } else reloads.settingChanged(key.split(".")[0] ?? "");
    emit({ type: "setting", key });
  }

  private field(key: string, schema: z.ZodType | undefined): Field[] {
    if (!schema) return [];
    const [id = "", name = ""] = key.split(".");
    const given = this.parts.settings.given(key, schema, this.parts.loader.get(id)?.declared.settings?.[name]);
    const record = this.parts.settings.shellFields.get(id);
    const description = schema.description ?? record?.description ?? "";
    return [
      { key, schema, description, value: given ?? schema.safeParse(undefined).data, changed: given !== undefined },
    ];
  }
}
