import { z } from "zod";
import { UsageError } from "../../kit/errors.ts";
import { RARELY } from "../../kit/parse-rarely.ts";
import type { Json, JsonObject } from "../../plugins/api/messages.ts";
import { interpret, whyRefused, whyRefusedInList } from "../../plugins/setting-values.ts";
import type { SettingsStore } from "../store/settings-store.ts";
import { type ShellSettings, shellSchema } from "./shell-schema.ts";

/** A value for this run alone: `text` as it was typed, or a `value`. With `append` it joins the stored list. */
export interface Override {
  readonly key: string;
  readonly text?: string;
  readonly value?: Json;
  readonly append?: boolean;
  /** The flag that gave it, to name in an error. */
  readonly flag?: string;
}

/** The values of all settings: this run's overrides, over what is stored, over defaults. */
export class Settings {
  readonly shellSchema = shellSchema();
  readonly shellFields: ReadonlyMap<string, z.ZodType> = new Map(Object.entries(this.shellSchema.shape));
  shell: ShellSettings;
  stored: Map<string, Json>;
  overrides: readonly Override[];

  constructor(
    private readonly store: SettingsStore,
    overrides: readonly Override[],
    warn: (message: string) => void,
  ) {
    this.overrides = overrides;
    this.stored = store.settings();
    this.shell = this.readShell(warn);
  }

  /** The schema of a shell setting or of one entry, such as `providers.work`. */
  shellField(key: string): z.ZodType | undefined {
    const [name = "", ...entry] = key.split(".");
    const field = this.shellFields.get(name);
    const inner = field instanceof z.ZodDefault ? field.unwrap() : field;
    if (!(inner instanceof z.ZodRecord)) return entry.length === 0 ? field : undefined;
    return entry.length > 0 ? (inner.valueType as z.ZodType) : undefined;
  }

  /** What was given for a key. Undefined when it has its default. */
  given(key: string, schema: z.ZodType, declared?: Json): Json | undefined {
    let value = this.stored.has(key) ? this.stored.get(key) : declared;
    for (const override of this.overrides.filter((entry) => entry.key === key)) {
      const { text, append, flag } = override;
      const next = text === undefined ? override.value : append ? text : interpret(text, schema);
      const refusal = flag && (append ? whyRefusedInList(schema, next) : whyRefused(schema, next));
      if (refusal) throw new UsageError(`${flag} cannot be ${JSON.stringify(next)}: ${refusal}`);
      const before = value ?? schema.safeParse(undefined).data ?? [];
      value = append ? ([before, next].flat() as Json[]) : next;
    }
    return value;
  }

  forPlugin<Schema extends z.ZodObject>(id: string, schema: Schema, declared: JsonObject): z.output<Schema> {
    const values: JsonObject = {};
    for (const [name, field] of Object.entries(schema.shape)) {
      const value = this.given(`${id}.${name}`, field, declared[name]);
      if (value !== undefined) values[name] = value;
    }
    const { data, error } = schema.safeParse(values, RARELY);
    if (!error) return data;
    const [{ path = [], message = "" } = {}] = error.issues;
    const key = [id, ...path.slice(0, 1)].join(".");
    throw new Error(`The setting ${key} is refused (${message}). Mend it: clai set ${key} VALUE`);
  }

  /** Takes a value that was validated. Undefined resets the key. */
  change(key: string, value: Json | undefined, save: boolean): void {
    if (save) this.store.setSetting(key, value);
    this.stored = this.store.settings();
    this.overrides = [...this.overrides.filter((entry) => entry.key !== key), ...(save ? [] : [{ key, value }])];
    this.shell = this.readShell(() => {});
  }

  /** Every key that has a value, stored or for this run. */
  keys(): string[] {
    return [...new Set([...this.stored.keys(), ...this.overrides.map(({ key }) => key)])];
  }

  private readShell(warn: (message: string) => void): ShellSettings {
    const values: Record<string, Json> = {};
    for (const key of this.keys()) {
      const field = this.shellField(key);
      const value = field && this.given(key, field);
      if (!field || value === undefined) continue;
      const refusal = whyRefused(field, value);
      const [, name = key, entry] = /^([^.]+)\.(.+)$/.exec(key) ?? [];
      if (refusal) warn(`The stored setting ${key} is ignored (${refusal}). Mend it: clai set ${key} VALUE`);
      else values[name] = entry ? { ...Object(values[name]), [entry]: value } : value;
    }
    return this.shellSchema.parse(values, RARELY);
  }
}
