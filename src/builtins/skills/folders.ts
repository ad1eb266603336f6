import { existsSync } from "node:fs";
import { join } from "node:path";
import { ancestors, type PluginHost } from "clai";

export interface Folder {
  readonly path: string;
  readonly kind: "commands" | "skills";
  /** It came with the project, so it needs the user's trust. */
  readonly ofProject: boolean;
}

/** The folders that exist. Where two hold one name, the earlier has it. */
export function findFolders({ roots, paths }: PluginHost): Folder[] {
  const own = [paths.config, join(paths.home, ".agents"), join(paths.home, ".claude")];
  const project = ancestors(roots.cwd, roots.project)
    // Started in the home folder, clai would take the user's own for a project's.
    .filter((folder) => folder !== roots.real(paths.home))
    .flatMap((folder) => [".clai", ".agents", ".claude"].map((name) => join(folder, name)));
  return [...project, ...own]
    .filter(existsSync)
    .flatMap((base) =>
      (["commands", "skills"] as const)
        .map((kind) => ({ path: join(base, kind), kind, ofProject: !own.includes(base) }))
        .filter(({ path }) => existsSync(path)),
    );
}
