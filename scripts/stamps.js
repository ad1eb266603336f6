import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** What `node_modules` was installed from. Native modules also depend on Node's ABI. */
export const INSTALL = {
  file: join(ROOT, "node_modules", ".clai-install"),
  current: () => hash(["package-lock.json"], process.versions.modules),
};

/** What `dist` was built from. */
export const BUILD = {
  file: join(ROOT, "dist", ".stamp"),
  current: () => hash(["src", "scripts", "package.json", "package-lock.json"], ""),
};

/** @param {typeof BUILD} stamp */
export function isCurrent({ file, current }) {
  return existsSync(file) && readFileSync(file, "utf8") === current();
}

/**
 * @param {string[]} paths
 * @param {string} salt
 */
function hash(paths, salt) {
  const digest = createHash("sha256").update(salt);
  /** @param {string} path */
  const add = (path) => {
    const stats = statSync(join(ROOT, path), { throwIfNoEntry: false });
    if (stats?.isDirectory()) for (const name of readdirSync(join(ROOT, path)).sort()) add(join(path, name));
    else if (stats) digest.update(path).update(readFileSync(join(ROOT, path)));
  };
  paths.forEach(add);
  return digest.digest("hex");
}
