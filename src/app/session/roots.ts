import { statSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { OutsideError, UsageError } from "../../kit/errors.ts";
import { gitRoot, mainWorkTree } from "../../kit/git-folders.ts";
import { isInside, realPath } from "../../kit/paths.ts";
import type { Roots } from "../../plugins/api/places.ts";

export function createRoots(options: {
  cwd: string;
  home: string;
  roots?: readonly string[];
  readOutside?: boolean;
}): Roots {
  const cwd = realPath(options.cwd);
  const all: string[] = [];
  const project = gitRoot(cwd) ?? cwd;
  const expandHome = (path: string) => path.replace(/^~(?=\/|$)/, () => options.home);
  const roots: Roots = {
    cwd,
    project,
    repository: mainWorkTree(project) ?? project,
    all,
    readOutside: options.readOutside ?? false,
    real(path) {
      const expanded = expandHome(path);
      // Not `resolve`, which folds `link/..` away before the link is followed.
      return realPath(isAbsolute(expanded) ? expanded : cwd + sep + expanded);
    },
    named: (path) => resolve(cwd, expandHome(path)),
    add(path) {
      const real = roots.real(path);
      if (!statSync(real, { throwIfNoEntry: false })?.isDirectory()) throw new UsageError(`${path} is not a folder.`);
      if (!all.includes(real)) all.push(real);
    },
    contains: (path) => all.some((root) => isInside(path, root)),
    resolve(path, access) {
      const real = roots.real(path);
      if (roots.contains(real) || (access === "read" && roots.readOutside)) return real;
      const named = real === path ? real : `${path} is really ${real}, which`;
      const Refusal = access === "write" ? OutsideError : Error;
      throw new Refusal(
        `${named} is outside the open folders (${all.join(", ")}). The user can open it: /root add ${dirname(real)}, or --root .,${dirname(real)}`,
      );
    },
    display: (path) => (isInside(path, cwd) ? relative(cwd, path) || "." : path),
  };
  for (const root of options.roots?.length ? options.roots : [cwd]) roots.add(root);
  return roots;
}
