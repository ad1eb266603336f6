import { isDeepStrictEqual } from "node:util";
import type { Json, JsonObject } from "clai";
import { choicesOf, type Form, formsOf, isClosed, itemOf, propertiesOf, takes } from "./schema.ts";
import { onlyMatch } from "./spelling.ts";
import { asDocument, asType, isObject, meansNothing, typeOf } from "./values.ts";

/** Names that mean the same in any tool. One that fits two arguments of a tool is taken for neither. */
const SAME_ARGUMENT = [
  "path file file_path file_name target_file absolute_path relative_path relative_workspace_path",
  "path dir directory folder dir_path directory_path target_directory",
  "cwd workdir working_dir working_directory dir directory folder dir_path",
  "content contents text file_text file_content",
  "old_text old_string old_str",
  "new_text new_string new_str",
  "command cmd command_line",
  "background run_in_background is_background",
  "timeout_s timeout_seconds timeout_sec timeout_secs",
  "pattern query regex search_pattern",
  "query q search_query search_term",
  "glob file_pattern glob_pattern include_pattern",
  "ignore_case case_insensitive",
  "limit max_results head_limit",
  "depth max_depth",
  "url uri",
  "multiple multi_select",
];
const SAME_CHOICE = ["done completed complete", "pending todo not_started"];
/** Arguments that hold a whole document, which a model may send as data when it is JSON. */
const DOCUMENT = /^(contents?|text|body|data|json)$/;

/** Brings arguments to the names and types of a JSON Schema, and notes those that have no place in it. */
export class Fitting {
  readonly faults: string[] = [];

  /** `remarks` are the ways to arguments that may be dropped, where the schema has no place for them. */
  constructor(
    private readonly root: JsonObject,
    private readonly remarks: readonly string[],
  ) {}

  /** `where` is the way to an object inside the arguments, such as `edits.`. */
  object(given: JsonObject, schema = this.root, where = ""): JsonObject {
    const properties = new Map(Object.entries(propertiesOf(schema)));
    const names = [...properties.keys()];
    const closed = isClosed(schema);
    const required = [schema.required].flat();
    const fitted = new Map<string, Json>();
    const unknown: string[] = [];
    // Our own names first, so that a synonym of one is what gets the blame.
    const entries = Object.entries(given).sort(([a], [b]) => Number(properties.has(b)) - Number(properties.has(a)));
    for (const [key, value = null] of entries) {
      const name = properties.has(key) || !closed ? key : onlyMatch(key, names, SAME_ARGUMENT);
      if (name === undefined) {
        if (value === null || this.remarks.includes(where + key)) continue;
        unknown.push(where + key);
        fitted.set(key, value);
        continue;
      }
      const others = schema.patternProperties ? undefined : schema.additionalProperties;
      const forms = formsOf(properties.get(name) ?? others, this.root);
      const isOptional = properties.has(name) && !required.includes(name);
      if (isOptional && meansNothing(value) && !takes(forms, value)) continue;
      const read = documentOf(name, value, forms, given) ?? this.value(value, forms, `${where}${name}.`);
      if (fitted.has(name) && !isDeepStrictEqual(fitted.get(name), read)) {
        this.faults.push(`${where}${key} is another name for ${name}, which has another value. Give ${name} alone.`);
        fitted.set(key, value);
      } else fitted.set(name, read);
    }
    if (unknown.length > 0) {
      this.faults.push(
        `There is no argument ${unknown.join(" or ")}. Those that exist are: ${names.join(", ") || "none"}.`,
      );
    }
    return Object.fromEntries(fitted);
  }

  private value(given: Json, forms: readonly Form[], where: string): Json {
    const types = [...new Set(forms.map(({ type }) => type))];
    const readings = takes(forms, given) ? [given] : types.map((type) => asType(given, type));
    const [value = given, rival] = readings.filter((reading) => reading !== undefined);
    if (rival !== undefined || types.includes("any")) return given;
    const schemas = forms.filter(({ type }) => type === typeOf(value)).map(({ schema }) => schema);
    if (isObject(value)) return this.oneOf(value, schemas, where);
    const [schema, other] = schemas;
    if (!schema || other) return value;
    if (Array.isArray(value))
      return value.map((item, index) => this.value(item, formsOf(itemOf(schema, index), this.root), where));
    const choices = choicesOf(schema).filter((choice) => typeof choice === "string");
    if (typeof value !== "string" || choices.includes(value)) return value;
    return onlyMatch(value, choices, SAME_CHOICE) ?? value;
  }

  /** An object is changed only when just one branch of a union has a place for all that it holds. */
  private oneOf(given: JsonObject, schemas: readonly JsonObject[], where: string): JsonObject {
    const tries = schemas
      .filter((schema) => tagsAgree(given, schema))
      .map((schema) => {
        const fitting = new Fitting(this.root, this.remarks);
        return { fitted: fitting.object(given, schema, where), faults: fitting.faults };
      });
    const [match, rival] = tries.filter(({ faults }) => faults.length === 0);
    if (!match) this.faults.push(...tries.flatMap(({ faults }) => faults));
    return match && !rival ? match.fitted : given;
  }
}

/** A tag is a property with one allowed value, such as the `kind` that tells the branches of a union apart. */
function tagsAgree(given: JsonObject, schema: JsonObject): boolean {
  return Object.entries(propertiesOf(schema)).every(([name, property]) => {
    const choices = choicesOf(property);
    return choices.length !== 1 || String(given[name] ?? choices[0]) === String(choices[0]);
  });
}

/** A list might be lines as well, so it counts as JSON only beside the name of a JSON file. */
function documentOf(name: string, value: Json, forms: readonly Form[], siblings: JsonObject): string | undefined {
  if (!DOCUMENT.test(name) || takes(forms, value) || !takes(forms, "")) return undefined;
  const namesJson = Object.values(siblings).some((other) => typeof other === "string" && other.endsWith(".json"));
  return isObject(value) || (Array.isArray(value) && namesJson) ? asDocument(value) : undefined;
}
