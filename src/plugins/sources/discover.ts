import { existsSync, readdirSync } from "node:fs";
import { basename, join, parse } from "node:path";
import { codeOf, messageOf } from "../../kit/errors.ts";
import { ancestors } from "../../kit/paths.ts";
import { type BuiltIns, OTHER_PLUGINS } from "../api/declaration.ts";
import type { Paths, Roots } from "../api/places.ts";
import type { Offer } from "../api/system.ts";
import { entryFile, isSourceFile } from "../modules/source-files.ts";
import { type Declared, EJECTED_MARK, PLUGIN_ID, type PluginRecords } from "./declared.ts";
import { installedPath, isInstallSpec } from "./installed.ts";
import { NO_DECLARATION, readDeclaration } from "./read-declaration.ts";

export interface DiscoveryOptions {
  readonly builtIns: BuiltIns;
  readonly records: PluginRecords;
  readonly paths: Paths;
  readonly roots: Pick<Roots, "cwd" | "project">;
  /** For this run alone: ids switched on or off, and plugins given by path. */
  readonly switches: ReadonlyMap<string, boolean>;
  readonly extras: readonly Pick<Declared, "id" | "path" | "load" | "adapt" | "required">[];
  trusts(offer: Offer): boolean;
}

export interface Discovery {
  /** One for each id, in plugin order. */
  readonly plugins: readonly Declared[];
  /** All that the project declares. One that is not approved is off and displaces nothing. */
  readonly project: readonly Declared[];
  readonly problems: readonly string[];
}

export function dropInFolder(paths: Paths): string {
  return join(paths.config, "plugins");
}

/** Where to keep something of the user's that is being taken away. */
export function placeToKeep(paths: Paths, name: string): string {
  return join(dropInFolder(paths), ".removed", `${Date.now()}-${name}`);
}

function isEjected(path: string | undefined): boolean {
  return path !== undefined && existsSync(join(path, EJECTED_MARK));
}

export function idOfPath(path: string): string {
  const { name, dir } = parse(path);
  return name === "index" ? basename(dir) : name;
}

/** Finds every plugin, lowest precedence first so that later sources replace earlier ones. Imports none. */
export async function discover(options: DiscoveryOptions): Promise<Discovery> {
  const { builtIns, records, paths, roots } = options;
  const switches = new Map([...records.switches(), ...options.switches]);
  const found = new Map<string, Declared>();
  const project: Declared[] = [];
  const problems: string[] = [];
  const noting = <T>(work: Promise<T>) => work.catch((error) => void problems.push(messageOf(error)));

  const addBuiltIn = (id: string | undefined, place: number) => {
    const builtIn = builtIns[place];
    if (!builtIn || builtIn === OTHER_PLUGINS) return;
    const named = id ?? builtIn.id;
    const enabled = switches.get(named) ?? builtIn.enabled ?? true;
    found.set(named, { source: "built-in", ...builtIn, id: named, enabled, place });
  };
  for (const place of builtIns.keys()) addBuiltIn(undefined, place);

  /** A project's plugin and a fetched one are for their authors to update. */
  const standing = async ({ id, source, path, spec }: Pick<Declared, "id" | "source" | "path" | "spec">) => {
    const isBuiltIn = builtIns.some((builtIn) => builtIn !== OTHER_PLUGINS && builtIn.id === id);
    if (!path || !isBuiltIn || source === "project" || (spec && isInstallSpec(spec))) return undefined;
    const { standingOf } = await import("../ejected/standing.ts");
    return standingOf(id, path, paths.install, (message) => problems.push(message));
  };

  const declare = async (
    plugin: Pick<Declared, "id" | "source" | "path" | "spec" | "required">,
    enabled = switches.get(plugin.id) ?? true,
  ) => {
    const rival = found.get(plugin.id);
    // A user's plugin may have had this id before clai did. It inherits nothing, and the built-in goes on.
    const movesAside = rival?.yields && !isEjected(plugin.path);
    if (movesAside) addBuiltIn(`clai-${rival.id}`, rival.place);
    const replaced = movesAside ? undefined : rival;
    const copy = replaced && (await standing(plugin));
    const own = plugin.path ? await noting(readDeclaration(plugin.path, paths.cache)) : undefined;
    found.set(plugin.id, {
      ...plugin,
      enabled,
      copy,
      place: replaced?.place ?? builtIns.indexOf(OTHER_PLUGINS),
      declares: own !== NO_DECLARATION,
      description: own?.description ?? replaced?.description,
      required: own?.required || plugin.required || replaced?.required,
      pluginSource: own?.pluginSource ?? replaced?.pluginSource,
      flags: merged(replaced?.flags, own?.flags, ({ flag }) => flag),
      subcommands: merged(replaced?.subcommands, own?.subcommands, ({ name }) => name),
    });
  };

  const projectFile = ancestors(roots.cwd, roots.project)
    .map((folder) => join(folder, ".clai", "settings.json"))
    .find(existsSync);
  const offered =
    projectFile && (await noting((await import("./project.ts")).projectPlugins(projectFile, paths.cache)));
  for (const plugin of offered || []) {
    const rival = found.get(plugin.id);
    if (rival?.required && !(rival.yields && !isEjected(plugin.path))) {
      problems.push(`${projectFile}: a project may not replace ${plugin.id}, which guards you.`);
      continue;
    }
    const enabled = options.trusts(plugin.offer);
    project.push({ ...plugin, source: "project", enabled, place: builtIns.indexOf(OTHER_PLUGINS) });
    if (enabled) await declare({ ...plugin, source: "project" }, options.switches.get(plugin.id) ?? true);
  }
  for (const [id, path] of (await noting(dropIns(dropInFolder(paths), problems))) ?? []) {
    await declare({ id, source: "drop-in", path });
  }
  for (const [id, spec] of records.modules())
    await declare({ id, source: "store", spec, path: installedPath(id, spec, paths) });
  for (const extra of options.extras) await declare({ ...extra, source: "flag" });

  const plugins = [...found.values()].sort((a, b) => a.place - b.place || (a.id < b.id ? -1 : 1));
  return { plugins, project, problems };
}

function merged<T>(inherited: readonly T[] = [], own: readonly T[] = [], key: (item: T) => string): T[] {
  return [...new Map([...inherited, ...own].map((item) => [key(item), item])).values()];
}

async function dropIns(folder: string, problems: string[]): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  let names: string[] = [];
  try {
    names = readdirSync(folder).sort();
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
  }
  for (const name of names) {
    const path = join(folder, name);
    if (/^[._#]|^node_modules$/.test(name)) continue;
    const id = isSourceFile(name) ? parse(name).name : name;
    if (!isSourceFile(name) && (name.includes(".") || !hasEntry(path))) continue;
    if (!PLUGIN_ID.test(id)) problems.push(`${path} is skipped: name a plugin with letters, digits, - and _.`);
    else if (found.has(id)) problems.push(`${path} is skipped: ${found.get(id)} has the same id.`);
    else found.set(id, path);
  }
  return found;
}

function hasEntry(folder: string): boolean {
  try {
    return entryFile(folder) !== undefined;
  } catch {
    // Its package.json is broken. Loading it says so.
    return true;
  }
}
