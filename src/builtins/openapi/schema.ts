import { type Json, type JsonObject, oneLine } from "clai";
import { type Documents, list, record, text } from "./documents.ts";

const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];
const MAX_DEPTH = 5;
const MAX_CHARACTERS = 6000;

/** A schema with no references, in the keywords that every provider takes, and as deep as fits. The server checks the rest. */
export function toolSchema(schema: Json | undefined, documents: Documents): JsonObject {
  let fitting = inline(schema, 1, documents);
  for (let depth = 2, size = JSON.stringify(fitting).length; depth <= MAX_DEPTH; depth++) {
    const deeper = inline(schema, depth, documents);
    const deeperSize = JSON.stringify(deeper).length;
    if (deeperSize === size || deeperSize > MAX_CHARACTERS) break;
    [fitting, size] = [deeper, deeperSize];
  }
  return fitting;
}

function inline(given: Json | undefined, depth: number, documents: Documents): JsonObject {
  const schema = merged(given, documents);
  const inner = (child: Json | undefined) => inline(child, depth - 1, documents);
  const types = [schema.type ?? (schema.properties && "object")].flat().filter((type) => TYPES.includes(text(type)));
  const nullable = types.length > 0 && (schema.nullable === true || types.includes("null"));
  const [type, ...others] = types.filter((one) => one !== "null");
  const result: JsonObject = {};
  if (type && others.length === 0) result.type = nullable ? [type, "null"] : type;
  if (schema.description) result.description = oneLine(text(schema.description), 200);
  if (Array.isArray(schema.enum) && !nullable) result.enum = schema.enum;
  if (type === "array") result.items = depth > 0 ? inner(schema.items) : {};
  if (depth <= 0) return result;
  const choices = list(schema.oneOf ?? schema.anyOf);
  if (choices.length > 0 && !schema.properties) result.anyOf = choices.map(inner);
  const writable = Object.entries(record(schema.properties)).filter(([, one]) => !documents.resolve(one).readOnly);
  if (writable.length === 0) return result;
  const properties = Object.fromEntries(writable.map(([name, one]) => [name, inner(one)]));
  const required = [...new Set(list(schema.required))].filter((name) => Object.hasOwn(properties, text(name)));
  return { ...result, properties, ...(required.length > 0 && { required }) };
}

/** A schema with its `allOf` folded in. */
function merged(given: Json | undefined, documents: Documents, hops = 0): JsonObject {
  const schema = documents.resolve(given);
  if (!schema.allOf || hops > MAX_DEPTH) return schema;
  const parts = [...list(schema.allOf).map((part) => merged(part, documents, hops + 1)), schema];
  const properties = parts.flatMap((part) => Object.entries(record(part.properties)));
  return Object.assign({}, ...parts, {
    properties: properties.length > 0 ? Object.fromEntries(properties) : undefined,
    required: parts.flatMap((part) => list(part.required)),
  });
}
