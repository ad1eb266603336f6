import type { Json, JsonObject } from "clai";

/** A copy in which every string, keys included, went through `change`. */
export function mapStrings(object: JsonObject, change: (text: string) => string): JsonObject {
  const map = (value: Json): Json => {
    if (typeof value === "string") return change(value);
    if (typeof value !== "object" || value === null) return value;
    return Array.isArray(value) ? value.map(map) : mapStrings(value, change);
  };
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [change(key), value && map(value)]));
}
