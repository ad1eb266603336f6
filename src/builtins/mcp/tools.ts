import { isDeepStrictEqual } from "node:util";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import {
  type ContentPart,
  clip,
  fingerprint,
  inputKindOf,
  type JsonObject,
  messageOf,
  oneLine,
  type Tool,
  type ToolCall,
  type ToolReturn,
  textOf,
  tool,
  z,
} from "clai";
import { jsonOrText } from "clai/unstable";
import { repairSchema } from "./schema.ts";

const MAX_NAME = 64;
const MAX_DESCRIPTION = 4000;

const listedTool = z.object({
  name: z.string().min(1),
  description: z.string().catch(""),
  inputSchema: z.unknown().optional(),
  annotations: z.object({ readOnlyHint: z.boolean() }).optional().catch(undefined),
  execution: z.object({ taskSupport: z.string() }).optional().catch(undefined),
});

/** `mcp__SERVER__TOOL`. A name that had to change, or that another pair could spell, ends in a hash of the pair. */
export function toolName(server: string, name: string): string {
  const plain = `mcp__${server}__${name}`;
  if (/^[\w-]+$/.test(plain) && plain.length <= MAX_NAME && !/__|_$/.test(server)) return plain;
  const safe = `mcp__${server.slice(0, 24)}__${name}`.replace(/[^\w-]/g, "_");
  const hash = fingerprint(JSON.stringify([server, name])).slice(0, 8);
  return `${safe.slice(0, MAX_NAME - hash.length - 1)}_${hash}`;
}

/** A server's tool as one of ours. It names no effects, so the gate asks. Throws when no provider would take it. */
export function toTool(
  server: string,
  given: unknown,
  trustHints: boolean,
  run: (name: string, input: JsonObject, call: ToolCall) => Promise<ToolReturn>,
): Tool | undefined {
  const { data } = listedTool.safeParse(given);
  if (!data) throw new Error("a tool with no name is left out.");
  const { name, description, inputSchema, annotations, execution } = data;
  // It runs only as a task, which the server can see that we do not support.
  if (execution?.taskSupport === "required") return undefined;
  try {
    return tool<JsonObject>({
      name: toolName(server, name),
      description: clip(description.trim(), MAX_DESCRIPTION).toWellFormed() || `${name}, from ${server}.`,
      input: repairSchema(inputSchema),
      readOnly: trustHints && annotations?.readOnlyHint === true,
      execute: (input, call) => run(name, input, call),
    });
  } catch (error) {
    throw new Error(`the tool ${oneLine(name)} is left out: ${messageOf(error)}.`);
  }
}

export function toResult({ content, structuredContent, isError }: CallToolResult, outputLimit: number): ToolReturn {
  const parts = content.map(toPart);
  // One text, so that the limit holds for many blocks together.
  const isNews = structuredContent !== undefined && !repeats(structuredContent, content);
  const text = [textOf(parts), isNews ? JSON.stringify(structuredContent) : ""].filter(Boolean).join("\n");
  const files = parts.filter(({ type }) => type === "file");
  return { content: [{ type: "text", text: clip(text, outputLimit, "ask for less") }, ...files], isError };
}

/** Most servers send a result twice, the structured one perhaps wrapped in one field. The model needs it once. */
function repeats(structured: unknown, content: readonly ContentBlock[]): boolean {
  const fields = typeof structured === "object" && structured !== null ? Object.values(structured) : [];
  const forms = fields.length === 1 ? [structured, ...fields] : [structured];
  const texts = content.flatMap((block) => (block.type === "text" ? block.text : []));
  const values = texts.map(jsonOrText);
  const said = [content, texts, values, ...texts, ...values];
  return content.length > 0 && forms.some((form) => said.some((one) => isDeepStrictEqual(form, one)));
}

export function toPart(block: ContentBlock): ContentPart {
  const text = (value: string) => ({ type: "text", text: value }) as const;
  if (block.type === "text") return text(block.text);
  if (block.type === "resource_link") return text(`[${block.name}](${block.uri}) ${block.description ?? ""}`.trim());
  if (block.type !== "resource") return { type: "file", mediaType: block.mimeType, data: block.data };
  const { resource } = block;
  const { uri, mimeType = "binary data" } = resource;
  if ("text" in resource) return text(`${uri}:\n${resource.text}`);
  if (inputKindOf(mimeType)) return { type: "file", mediaType: mimeType, data: resource.blob };
  if (mimeType.startsWith("text/")) return text(`${uri}:\n${Buffer.from(resource.blob, "base64")}`);
  return text(`[${uri} is ${mimeType}, and is left out.]`);
}
