import { join } from "node:path";
import { ancestors, type PluginHost } from "clai";
import { outermostProject } from "clai/unstable";

const KINDS = ["commands", "skills", "agents"] as const;

export interface Folder {
  /** What a plugin provides may be one file, or one skill's folder. */
  readonly path: string;
  readonly kind: (typeof KINDS)[number];
  /** What came with the project needs the user's trust. */
  readonly origin: "project" | "user" | "plugin";
  readonly namespace?: string;
  readonly variables?: Readonly<Record<string, string>>;
}

/** Where the project and the user may have folders. Where two hold one name, the earlier has it. */
export function possibleFolders({ roots, paths }: PluginHost): Folder[] {
  const own = [paths.config, join(paths.home, ".agents"), join(paths.home, ".claude")];
  const project = ancestors(roots.cwd, outermostProject(roots))
    // Started in the home folder, clai would take the user's own for a project's.
    .filter((folder) => folder !== roots.real(paths.home))
    .flatMap((folder) => [".clai", ".agents", ".claude"].map((name) => join(folder, name)));
  return [...project, ...own].flatMap((base) =>
    KINDS.map((kind): Folder => ({ path: join(base, kind), kind, origin: own.includes(base) ? "user" : "project" })),
  );
}
