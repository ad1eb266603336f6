import { join, relative } from "node:path";
import { isInside, messageOf, type PluginHost, readJsonFile, topics, z } from "clai";
import { obeysItsFolder, type SettingsFile } from "clai/unstable";
import { commandLineOf, EVENTS } from "./format.ts";
import { programOf, scriptsToApprove } from "./scripts.ts";
import { type Origin, type Source, sourceOf } from "./source.ts";

export interface HookFiles {
  /** The user's `hooks.json`. */
  readonly own: string | undefined;
  /** The folders that have a `.clai/settings.json`. */
  readonly projectFolders: readonly string[];
  readonly claude: readonly SettingsFile[];
}

type FileSource = Source & { readonly disablesAll?: boolean };

const fileSchema = z.looseObject({ hooks: z.unknown().optional(), disableAllHooks: z.boolean().optional() });
const RUNS_AS_YOU = "as you, outside the sandbox";

/** Reads every file's hooks, and offers to `/trust` those that are not the user's own. */
export function readFiles(host: PluginHost, { own, projectFolders, claude }: HookFiles): Source[] {
  const ofProject = projectFolders.map((folder) => {
    const path = join(folder, ".clai/settings.json");
    return read(host, { path, folder, name: relative(host.roots.project, path) });
  });
  const ofClaude = claude.map((file) => read(host, file));
  // A project that nobody approved must not turn off the guards that the user keeps at home.
  const disablerOf = ({ origin }: Source) =>
    ofClaude.findLast((other) => other.disablesAll !== undefined && (other.origin.everywhere || !origin.everywhere));
  return [
    ...(own ? [read(host, { path: own, name: own, folder: undefined })] : []),
    ...ofProject.map((source) => offer(host, source)),
    ...ofClaude.flatMap((source) => {
      const disabler = disablerOf(source);
      if (disabler?.disablesAll) return { ...source, off: `disableAllHooks in ${disabler.origin.name}` };
      return source.origin.everywhere ? offerFromHome(host, source) : offer(host, source);
    }),
  ];
}

function read({ roots }: PluginHost, { path, name, folder }: SettingsFile): FileSource {
  // A project's hooks were written to run where their file is, wherever clai was started.
  const origin: Origin = {
    name,
    cwd: folder ?? roots.cwd,
    variables: { CLAUDE_PROJECT_DIR: folder ?? roots.project },
    everywhere: folder === undefined,
  };
  try {
    const { data } = fileSchema.safeParse(readJsonFile(path) ?? {});
    if (!data) throw new Error("It must hold an object, in which disableAllHooks is true or false.");
    const stray = EVENTS.find((event) => event in data);
    if (stray && data.hooks === undefined) throw new Error(`${stray} belongs inside {"hooks": {…}}.`);
    return { ...sourceOf(origin, data.hooks), disablesAll: data.disableAllHooks };
  } catch (error) {
    const message = `No hook of ${name} runs, as it cannot be read: ${messageOf(error)}`;
    return { origin, hooks: [], shortfalls: [{ message, fix: "Mend the file, then /plugins reload hooks." }] };
  }
}

/** One approval holds in every project, but not for a hook such as `npm test`, which would run any clone's code. */
function offerFromHome(host: PluginHost, source: Source): Source[] {
  const local = source.hooks.filter((hook) => obeysItsFolder(programOf(hook)));
  const general = source.hooks.filter((hook) => !local.includes(hook));
  const origin = { ...source.origin, name: `${source.origin.name} that use this project's tools` };
  return [
    offer(host, { ...source, hooks: general }, { everywhere: true }),
    offer(host, { origin, hooks: local, shortfalls: [] }),
  ];
}

/** Each script has an approval of its own, so that a change to one stops only the hooks that name it. */
function offer(host: PluginHost, source: Source, { everywhere = false } = {}): Source {
  const { roots } = host;
  const { hooks, origin } = source;
  if (hooks.length === 0) return source;
  const lines = hooks.map((hook) => `${hook.event}${hook.matcher && ` (${hook.matcher})`}: ${commandLineOf(hook)}`);
  const isApproved = host.trust({
    name: `hooks in ${origin.name}`,
    detail: [`${everywhere ? "all projects run these" : "these commands run"} ${RUNS_AS_YOU}`, ...lines].join("\n  "),
    everywhere,
    content: JSON.stringify(hooks.map(({ key }) => key)),
  });
  const named = new Map(hooks.flatMap((hook) => [...scriptsToApprove(hook, host)]));
  host.provide(topics.offerSources, [...named.keys()]);
  const scripts = [...named].map(([path, print]) => {
    const top = isInside(path, roots.project) ? roots.project : roots.repository;
    const name = `script ${relative(top, path)} for ${origin.name}`;
    const detail = `a hook runs it ${RUNS_AS_YOU}, for as long as it does not change`;
    return [path, { print, isApproved: host.trust({ name, detail, content: print }) }] as const;
  });
  return { ...source, off: isApproved ? undefined : "not approved: /trust", scripts: new Map(scripts) };
}
