import type { Json, JsonObject } from "clai";

const TYPES: readonly unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];
const UNIONS = ["allOf", "anyOf", "oneOf"];
const SCHEMA_MAPS = ["properties", "patternProperties", "$defs", "definitions"];
const SUBSCHEMAS = ["items", "additionalProperties", "not"];
const MAX_DEPTH = 40;

/**
 * A tool's input schema in the shape that every provider takes: an object at the top, and no malformed keyword.
 * One that a provider refuses fails the whole request. Repairs only loosen; the server has the last word.
 */
export function repairSchema(given: unknown): JsonObject {
  const root = given ?? {};
  if (!isObject(root)) throw new Error("its input schema is not an object");
  const flat = flatten(root, root, 0);
  if (flat.type !== undefined && ![flat.type].flat().includes("object"))
    throw new Error(`its input is of type ${JSON.stringify(flat.type)}, not an object`);
  const odd = Object.keys(propertiesOf(flat)).find((name) => !/^[\w.-]{1,64}$/.test(name));
  if (odd !== undefined) throw new Error(`providers refuse the name of its argument ${JSON.stringify(odd)}`);
  const { enum: _enum, not: _not, $schema: _dialect, ...kept } = flat;
  return clean({ ...kept, type: "object" }, root, 0);
}

/** Merges a reference and the branches of a union into one list of properties. */
function flatten(schema: JsonObject, root: JsonObject, depth: number): JsonObject {
  if (depth > MAX_DEPTH) throw new Error("its input schema refers to itself");
  const { $ref, allOf, anyOf, oneOf, ...own } = schema;
  const branches = (list: Json | undefined) =>
    listOf(list).flatMap((branch) => (isObject(branch) ? [flatten(branch, root, depth + 1)] : []));
  const always = [own, ...branches(allOf), ...branches([lookUp($ref, root) ?? null])];
  const choices = [...branches(anyOf), ...branches(oneOf)];

  const variants = new Map<string, Map<string, Json>>();
  for (const [name, property = {}] of [...always, ...choices].flatMap((part) => Object.entries(propertiesOf(part))))
    variants.set(name, (variants.get(name) ?? new Map()).set(JSON.stringify(property), property));
  const properties = [...variants].map(([name, found]) => {
    const all = [...found.values()];
    return [name, all.length > 1 ? { anyOf: all } : all[0]];
  });
  const inEvery = listOf(choices[0]?.required).filter((name) =>
    choices.every((choice) => listOf(choice.required).includes(name)),
  );
  const required = [...always.flatMap((part) => listOf(part.required)), ...inEvery];
  return { ...own, properties: Object.fromEntries(properties), required };
}

function clean(schema: JsonObject, root: JsonObject, depth: number): JsonObject {
  if (depth > MAX_DEPTH) throw new Error("its input schema is nested too deeply");
  const inner = (value: Json | undefined) => (isObject(value) ? clean(value, root, depth + 1) : {});
  const mend = (key: string, value: Json | undefined): Json | undefined => {
    if (SCHEMA_MAPS.includes(key))
      return Object.fromEntries(Object.entries(isObject(value) ? value : {}).map(([name, one]) => [name, inner(one)]));
    if (UNIONS.includes(key) || key === "prefixItems") return filled(listOf(value).map(inner));
    if (SUBSCHEMAS.includes(key)) return typeof value === "boolean" ? value : inner(value);
    if (key === "type") return [value].flat().every((type) => TYPES.includes(type)) ? value : undefined;
    if (key === "enum") return filled(listOf(value));
    if (key === "required")
      return filled([...new Set(listOf(value))].filter((name) => Object.hasOwn(propertiesOf(schema), `${name}`)));
    if (key === "$ref") return lookUp(value, root) ? value : undefined;
    if (key === "description" || key === "title") return typeof value === "string" ? value.toWellFormed() : undefined;
    if (/^(exclusiveM|m)(in|ax)(imum|Length|Items)$/.test(key)) return typeof value === "number" ? value : undefined;
    return value;
  };
  const entries = Object.entries(schema).map(([key, value]) => [key, mend(key, value)]);
  const cleaned: JsonObject = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  return [cleaned.type].flat().includes("array") ? { items: {}, ...cleaned } : cleaned;
}

/** What a reference inside this schema points at. */
function lookUp(reference: Json | undefined, root: JsonObject): JsonObject | undefined {
  if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
  let found: Json | undefined = root;
  for (const step of reference.split("/").slice(1))
    found = Object(found)[step.replaceAll("~1", "/").replaceAll("~0", "~")];
  return isObject(found) ? found : undefined;
}

function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
const filled = (list: Json[]) => (list.length > 0 ? list : undefined);
const propertiesOf = ({ properties }: JsonObject): JsonObject => (isObject(properties) ? properties : {});
