import { readFileSync, statSync } from "node:fs";
import { clip, type PluginHost, type Prompt, readableText, topics } from "clai";
import type { Entry } from "./library.ts";
import { skillText } from "./skill-tool.ts";
import { words } from "./words.ts";

const PLACEHOLDER = /\$(ARGUMENTS|[1-9]\d*)/g;
const REFERENCE = /((?<=^|[\s(])@(?:"[^"\n]+"|\S*[^\s.,;:!?)]))/;
const LARGEST_FILE = 10 * 1024 * 1024;
const MOST_FILE_CHARACTERS = 100_000;

/** The prompt that `/name args` stands for. A subtask is run here instead. */
export async function invoke(
  host: PluginHost,
  entry: Entry,
  args: string,
  signal: AbortSignal,
): Promise<Prompt | undefined> {
  const { text, attached } =
    entry.kind === "skills"
      ? { text: args || `Use the ${entry.name} skill.`, attached: [skillText(entry, withArguments(entry.body, args))] }
      : await expand(host, entry, args);
  if (!entry.subtask) return { text, attachments: attached.map((text) => ({ type: "text", text }) as const) };
  const { outcome, reply, reason } = await host.agent.run({ task: [text, ...attached].join("\n\n"), signal });
  if (outcome === "cancelled") return;
  if (outcome !== "completed") throw new Error(`/${entry.name} did not finish. ${reason}`);
  const line = `/${entry.name} ${args}`.trim();
  host.session.note(`The user ran "${line}" in a sub-agent. Pass on its report:\n\n${reply}`, { wake: true });
}

/** A skill's `$1` is likelier part of a script than a placeholder. */
function withArguments(body: string, args: string): string {
  return body.replaceAll("$ARGUMENTS", () => args);
}

async function expand(host: PluginHost, { body, name }: Entry, args: string) {
  const given = words(args);
  let used = false;
  // One pass, so that a `$1` among the arguments stays as it was typed.
  const fill = (template: string) =>
    template.replace(PLACEHOLDER, (whole, which: string) => {
      // "$100" is a price, unless there are that many words.
      const value = which === "ARGUMENTS" ? args : (given[Number(which) - 1] ?? (which.length > 1 ? undefined : ""));
      used ||= value !== undefined;
      return value ?? whole;
    });

  const files = new Map<string, string>();
  let text = "";
  for (const [index, piece] of body.split(REFERENCE).entries()) {
    text += index % 2 === 0 ? fill(piece) : await attach(host, name, fill(piece), files);
  }
  return { text: used || !args ? text : `${text}\n\n${args}`, attached: [...files.values()] };
}

/** Adds the file that a reference names, and returns what stands for it: without its `@`, no one attaches it again. */
async function attach(host: PluginHost, command: string, reference: string, files: Map<string, string>) {
  const { roots, gate } = host;
  const name = reference.replace(/^@+/, "").replace(/^"(.*)"$/, "$1");
  const found = lookUp(host, name);
  if (!found) return reference;
  const { path, stats } = found;
  const refusal =
    (!roots.contains(path) && "it is outside the open folders") ||
    ((await gate.check({ kind: "read", path })) !== "allow" && "the agent may not read it without asking");
  if (refusal) {
    host.emit(topics.problems, { level: "warning", message: `/${command} leaves out ${reference}: ${refusal}.` });
    return name;
  }
  const text = stats.isFile() && stats.size <= LARGEST_FILE ? readableText(readFileSync(path)) : undefined;
  // Pictures, folders and the like are left to the attachments plugin.
  if (text === undefined || text.startsWith("%PDF-")) return reference;
  const limit = Math.min(MOST_FILE_CHARACTERS, host.session.model?.contextWindow ?? Infinity);
  files.set(path, `<file path="${roots.display(path)}">\n${clip(text.trimEnd(), limit, "read the rest")}\n</file>`);
  return name;
}

function lookUp({ roots }: PluginHost, name: string) {
  try {
    const path = roots.real(name);
    return name ? { path, stats: statSync(path) } : undefined;
  } catch {
    // Most words after an @ are people or packages.
    return undefined;
  }
}
