import { existsSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/** Modules that every plugin shares with the shell, so that there is one zod and one `ModelError`. */
export type SharedModules = Readonly<Record<string, () => Promise<object>>>;

/** The URL of a package, looked for from each file in turn. */
export async function resolvePackage(specifier: string, from: readonly string[]): Promise<string | undefined> {
  const { resolve } = await import("import-meta-resolve");
  for (const file of from) {
    try {
      return resolve(specifier, pathToFileURL(file).href);
    } catch {
      // Not beside this one.
    }
  }
  return undefined;
}

/** The build carries some packages in place of npm. They go first, since what npm put around clai may be any version. */
async function resolveInInstall(specifier: string, installDir: string): Promise<string | undefined> {
  const carried = join(installDir, "dist", "packages", `${specifier}.js`);
  if (existsSync(carried)) return pathToFileURL(carried).href;
  return resolvePackage(specifier, [join(installDir, "package.json")]);
}

/** A package from beside the plugin, or else from clai's install. Node keeps it cached over reloads. */
export async function importPackage(specifier: string, from: string, installDir: string): Promise<object> {
  const url = isBuiltin(specifier)
    ? specifier
    : ((await resolvePackage(specifier, [from])) ?? (await resolveInInstall(specifier, installDir)));
  if (!url) throw new Error(`${from}: cannot find the package "${specifier}". Run npm install beside the plugin.`);
  const { default: nativeImport } = await import("#native-import");
  return nativeImport(url);
}
