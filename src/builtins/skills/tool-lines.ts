import { firstWord, type Hooks, type JsonObject, messageOf, type PluginHost, type ToolSpec, textOf } from "clai";
import { jsonOrText } from "clai/unstable";
import { FENCED, words } from "./words.ts";

/** A quotation, in which a name is only text, or else a word that starts with a slash. */
const QUOTED_OR_NAME = /`[^`]*`|"[^"]*"|(?<!\S)\/([\w-]+)(?!\S)/g;

/** Runs each read-only tool that a prompt names as `/tool_name`, and attaches the result. */
export async function runToolLines(host: PluginHost, event: Hooks["turn_start"]): Promise<void> {
  const specs = host.inspect().tools.flatMap(({ tool, spec }) => (tool.readOnly ? spec : []));
  const lines = event.text.replace(FENCED, "").split("\n");
  for (const { spec, line } of lines.flatMap((whole) => callIn(whole, specs) ?? [])) {
    const [word, args] = firstWord(line);
    let input: unknown;
    try {
      input = args.startsWith('{"') ? JSON.parse(args) : inputFrom(args, spec);
    } catch (error) {
      return event.cancel(`The arguments of ${word} are not JSON: ${messageOf(error)}`);
    }
    const { content, isError } = await host.agent.callTool(spec.name, input, { signal: event.signal });
    event.signal.throwIfAborted();
    const text = `${isError ? "Error from" : "Result of"} ${line.trim()}:\n<result>\n${textOf(content)}\n</result>`;
    event.attachments.push({ type: "text", text }, ...content.filter(({ type }) => type === "file"));
  }
}

/** The first tool that a line names, and the line from there on, which holds its arguments. */
function callIn(whole: string, specs: readonly ToolSpec[]): { spec: ToolSpec; line: string } | undefined {
  for (const { 1: name, index } of whole.matchAll(QUOTED_OR_NAME)) {
    const spec = specs.find((one) => one.name === name);
    if (!spec) continue;
    const line = whole.slice(index);
    // A sentence that ends in the name of a tool which needs arguments only speaks of it.
    const mentioned = index > 0 && !firstWord(line)[1] && requiredOf(spec).length > 0;
    return mentioned ? undefined : { spec, line };
  }
  return undefined;
}

function requiredOf({ schema }: ToolSpec): string[] {
  return Array.isArray(schema.required) ? schema.required.map(String) : [];
}

/** `key=value` sets that field. All the other words make the tool's first field. */
function inputFrom(args: string, spec: ToolSpec): JsonObject {
  const fields: Record<string, { type?: unknown } | undefined> = Object(spec.schema.properties);
  const input: JsonObject = {};
  const set = (key: string, value: string) => {
    input[key] = fields[key]?.type === "string" ? value : jsonOrText(value);
  };
  const rest: string[] = [];
  for (const word of words(args)) {
    const [, key = "", value = ""] = /^(\w+)=(.*)$/.exec(word) ?? [];
    if (Object.hasOwn(fields, key)) set(key, value);
    else rest.push(word);
  }
  const first = [...requiredOf(spec), ...Object.keys(fields)].find((key) => !(key in input));
  if (first && rest.length > 0) set(first, rest.join(" "));
  return input;
}
