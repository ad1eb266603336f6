import { readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { messageOf, oneLine, type PluginHost, readTextFile, splitFrontMatter, topics } from "clai";
import type { Folder } from "./folders.ts";

/** A command file or a skill. */
export interface Entry {
  readonly kind: Folder["kind"];
  readonly name: string;
  readonly path: string;
  readonly description: string;
  readonly usage: string | undefined;
  readonly body: string;
  readonly subtask: boolean;
  readonly forModel: boolean;
  readonly forUser: boolean;
}

interface Found {
  readonly name: string;
  readonly path: string;
  readonly text: string;
}

const DEEPEST_FOLDER = 3;
const LONGEST_DESCRIPTION = 1024;

/** What the user's folders and the project's trusted ones hold. A file that cannot be read is named, and left out. */
export async function readLibrary(host: PluginHost, folders: readonly Folder[]): Promise<Entry[]> {
  const warn = (message: string) => host.emit(topics.problems, { level: "warning", message });
  const entries = new Map<string, Entry>();
  for (const folder of folders) {
    const found = findFiles(folder, warn);
    if (found.length === 0 || (folder.ofProject && !isTrusted(host, folder, found))) continue;
    for (const file of found) {
      try {
        const entry = await parse(folder.kind, file);
        const key = `${entry.kind}/${entry.name}`;
        if (!entries.has(key)) entries.set(key, entry);
      } catch (error) {
        warn(`Cannot read ${file.path}: ${messageOf(error)}.`);
      }
    }
  }
  return [...entries.values()];
}

function isTrusted(host: PluginHost, { path, kind }: Folder, found: readonly Found[]): boolean {
  return host.trust({
    name: `the ${kind} in ${relative(host.roots.project, path)}`,
    detail: found.map(({ name }) => `/${name}`).join(", "),
    content: JSON.stringify(found.map(({ name, text }) => [name, text])),
  });
}

/** In the order of their names, so that the list that the model gets never depends on the file system. */
function findFiles({ path: top, kind }: Folder, warn: (message: string) => void): Found[] {
  const read = (name: string, path: string): Found[] => {
    const text = readTextFile(path);
    return text === undefined ? [] : [{ name, path, text }];
  };
  const visit = (path: string, names: readonly string[]): Found[] => {
    try {
      if (!statSync(path).isDirectory())
        return kind === "commands" && /\.md$/i.test(path) ? read(names.join(":").slice(0, -".md".length), path) : [];
      const inside = readdirSync(path).sort();
      const manifest = kind === "skills" && names.length > 0 && inside.find((name) => /^skill\.md$/i.test(name));
      if (manifest) return read(names.at(-1) ?? "", join(path, manifest));
      if (names.length === DEEPEST_FOLDER) return [];
      return inside
        .filter((name) => !name.startsWith(".") && name !== "node_modules")
        .flatMap((name) => visit(join(path, name), [...names, name]));
    } catch (error) {
      const cause = messageOf(error);
      warn(cause.startsWith("Cannot read") ? cause : `Cannot read ${path}: ${cause}.`);
      return [];
    }
  };
  return visit(top, []);
}

async function parse(kind: Entry["kind"], { name, path, text }: Found): Promise<Entry> {
  const { data, body } = await splitFrontMatter(text);
  const field = (key: string) => asText(data[key]);
  const description = field("description") ?? /^[#\s]*(.+)/.exec(body)?.[1];
  if (!description || (kind === "commands" && !body.trim())) throw new Error("it holds no instructions");
  return {
    kind,
    name: ((kind === "skills" && field("name")) || name).replace(/[\s/]+/g, "-"),
    path,
    description: oneLine(description, LONGEST_DESCRIPTION),
    usage: field("argument-hint"),
    body: body.trim(),
    subtask: /^(true|yes)$/i.test(field("subtask") ?? ""),
    forModel: kind === "skills" && !/^(true|yes)$/i.test(field("disable-model-invocation") ?? ""),
    forUser: !/^(false|no)$/i.test(field("user-invocable") ?? ""),
  };
}

/** YAML reads `[file]` as a list and `2024` as a number, where the writer meant the text. */
function asText(value: unknown): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (Array.isArray(value)) return `[${value.map(asText).join(", ")}]`;
  if (typeof value !== "object") return String(value).trim() || undefined;
  return Object.entries(value)
    .map(([key, item]) => [key, asText(item) ?? []].flat().join(": "))
    .join(" ");
}
