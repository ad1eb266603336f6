import { join } from "node:path";
import { ancestors, type PluginHost } from "clai";
import { isThere, outermostProject } from "clai/unstable";

export function ownFile({ paths }: PluginHost): string {
  return join(paths.config, "mcp.json");
}

export function claudeFile({ paths, env }: PluginHost): string {
  return join(env.CLAUDE_CONFIG_DIR || paths.home, ".claude.json");
}

/** Where `.mcp.json` may be, from the top of the project down to the working folder. */
export function projectPlaces({ roots }: PluginHost): string[] {
  return ancestors(roots.cwd, outermostProject(roots))
    .map((folder) => join(folder, ".mcp.json"))
    .reverse();
}

export function projectFiles(host: PluginHost): string[] {
  return projectPlaces(host).filter(isThere);
}
