import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { z } from "zod";
import { fingerprint } from "../../kit/fingerprint.ts";
import { readJsonFile } from "../../kit/text-files.ts";
import { entryFile, ownFiles } from "../modules/source-files.ts";
import { type Declared, PLUGIN_ID } from "./declared.ts";

export type ProjectPlugin = Pick<Declared, "id" | "path" | "settings" | "files"> & Required<Pick<Declared, "offer">>;

/** What a project's `.clai/settings.json` declares. Files are read to fingerprint them, never run. */
export async function projectPlugins(file: string, cacheDir: string): Promise<ProjectPlugin[]> {
  const entry = z.object({
    id: z.string().regex(PLUGIN_ID),
    module: z.string(),
    settings: z.record(z.string(), z.json()).default({}),
  });
  const parsed = z.object({ plugins: z.array(entry).default([]) }).safeParse(readJsonFile(file) ?? {});
  if (!parsed.success) throw new Error(`${file}: ${z.prettifyError(parsed.error)}`);

  const plugins: ProjectPlugin[] = [];
  for (const { id, module, settings } of parsed.data.plugins) {
    const path = resolve(dirname(file), module);
    const main = entryFile(path);
    const files = main ? await ownFiles(main, cacheDir) : new Set<string>();
    if (main && statSync(path, { throwIfNoEntry: false })?.isDirectory()) addFolder(path, files);
    const prints = new Map([...files].sort().map((own) => [own, fingerprint(readFileSync(own))]));
    const names = [...prints].map(([own, print]) => [relative(dirname(file), own), print]);
    const detail = `runs ${names.map(([name]) => name).join(", ") || module} with settings ${JSON.stringify(settings)}`;
    const content = JSON.stringify({ file, module, settings, names });
    plugins.push({ id, path, settings, files: prints, offer: { name: `plugin ${id}`, detail, content } });
  }
  return plugins;
}

function addFolder(folder: string, files: Set<string>): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isFile()) files.add(realpathSync(path));
    else if (entry.isDirectory() && entry.name !== "node_modules" && entry.name !== ".git") addFolder(path, files);
  }
}
