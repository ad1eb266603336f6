import type { Json } from "clai";

/** What a person typed or a server sent: JSON, or else a plain string. */
export function jsonOrText(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
