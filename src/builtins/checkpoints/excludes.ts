import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { ancestors, isInside, type PluginHost } from "clai";

/** Large, made by a tool, and often not ignored yet in a young project. */
const ALWAYS = ["node_modules/", ".venv/", "__pycache__/"];

/** The ignore rules for a folder that a store with that folder as its top would not find by itself. */
export function excludesFor({ paths, roots }: PluginHost, root: string): string {
  const top = ancestors(root).find((folder) => existsSync(join(folder, ".git"))) ?? root;
  const inherited = [
    { folder: top, file: ".git/info/exclude" },
    ...ancestors(root, top)
      .slice(1)
      .toReversed()
      .map((folder) => ({ folder, file: ".gitignore" })),
  ].flatMap(({ folder, file }) =>
    linesOf(join(folder, file)).flatMap((line) => seenFrom(relative(folder, root), line)),
  );
  const own = [paths.config, paths.data, paths.state, paths.cache]
    .map((folder) => roots.real(folder))
    .filter((folder) => isInside(folder, root))
    .map((folder) => `/${relative(root, folder).replace(/[\\*?[]/g, "\\$&")}/`);
  return `${[...ALWAYS, ...inherited, ...own].join("\n")}\n`;
}

/** A rule of a folder above, as it reads from `below`. */
function seenFrom(below: string, line: string): string[] {
  const [, negation = "", pattern = ""] = /^(!?)(.*)$/s.exec(line) ?? [];
  const anchored = pattern.replace(/\/\s*$/, "").includes("/") && !pattern.startsWith("**/");
  if (!below || !anchored) return [line];
  const path = pattern.replace(/^\//, "");
  return path.startsWith(`${below}/`) ? [negation + path.slice(below.length)] : [];
}

function linesOf(file: string): string[] {
  return existsSync(file) ? readFileSync(file, "utf8").split(/\r?\n/) : [];
}
