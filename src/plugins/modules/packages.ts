import { isBuiltin } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import nativeImport from "#native-import";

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

/** A package from beside the plugin, or else from clai's install. Node keeps it cached over reloads. */
export async function importPackage(specifier: string, from: string, installDir: string): Promise<object> {
  const url = isBuiltin(specifier)
    ? specifier
    : await resolvePackage(specifier, [from, join(installDir, "package.json")]);
  if (!url) throw new Error(`${from}: cannot find the package "${specifier}". Run npm install beside the plugin.`);
  return nativeImport(url);
}
