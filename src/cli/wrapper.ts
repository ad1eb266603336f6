import { relative, resolve } from "node:path";
import type { Setup } from "../app/runtime/options.ts";
import type { Runtime } from "../app/runtime/runtime.ts";
import { isInside } from "../kit/paths.ts";
import type { Roots } from "../plugins/api/places.ts";
import { PLUGIN_ID } from "../plugins/sources/declared.ts";
import type { Invocation } from "./parse.ts";
import { say, subcommandOf, withSession } from "./subcommands.ts";

/** Runs a plugin's subcommand around the shell. Its host outlasts the shell's session, so it can clear up after that. */
export function runWrapper(
  runtime: Runtime,
  setup: Setup,
  { name, owner, args }: NonNullable<Invocation["wrapper"]>,
  runShell: (setup: Setup) => Promise<number>,
): Promise<number> {
  return withSession(runtime, setup, say, async (parts) => {
    await parts.plugins.activate(owner);
    const run = subcommandOf(parts, owner, name);
    return run(args, async ({ cwd }) => {
      // Plugins and libraries that take no folder from the host then find the right one too.
      process.chdir(cwd);
      try {
        return await runShell(movedSetup(setup, parts.host.roots, cwd));
      } finally {
        process.chdir(setup.cwd);
      }
    });
  });
}

/** The user typed paths as seen from where they stood. Code is still taken from there, but the open folders move. */
function movedSetup(setup: Setup, from: Roots, cwd: string): Setup {
  const movedRoot = (given: string) => {
    const path = from.real(given);
    return isInside(path, from.project) ? resolve(cwd, relative(from.cwd, path)) : path;
  };
  return {
    ...setup,
    cwd,
    roots: setup.roots?.map(movedRoot),
    plugins: setup.plugins?.map((name) => (PLUGIN_ID.test(name) ? name : resolve(setup.cwd, name))),
    agentFile: setup.agentFile && resolve(setup.cwd, setup.agentFile),
  };
}
