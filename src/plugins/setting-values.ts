import type { z } from "zod";
import { RARELY } from "../kit/parse-rarely.ts";
import type { Json } from "./api/messages.ts";

/** JSON, or else a plain string. */
export function parseValue(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Typed text is JSON, or else a string; and a string after all where `123` must not be a number. */
export function interpret(text: string, schema: z.ZodType): Json {
  const value = parseValue(text);
  return schema.safeParse(value).success || !schema.safeParse(text).success ? value : text;
}

export function whyRefused(schema: z.ZodType, value: unknown): string | undefined {
  const issues = schema.safeParse(value, RARELY).error?.issues;
  return issues && described(issues);
}

/** Why a list would refuse this item. Its index is left out, since the user gave the item and not the list. */
export function whyRefusedInList(schema: z.ZodType, item: unknown): string | undefined {
  const issues = schema.safeParse([item]).error?.issues;
  return issues && described(issues.map((issue) => ({ ...issue, path: issue.path.slice(1) })));
}

function described(issues: readonly Pick<z.core.$ZodIssue, "path" | "message">[]): string {
  return issues.map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message)).join("; ");
}
