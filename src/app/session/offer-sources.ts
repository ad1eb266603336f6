import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { topics } from "../../plugins/api/topics.ts";
import type { Plugin } from "../../plugins/plugin.ts";
import type { Scope } from "../../plugins/scope.ts";

/** Folders are looked into this deep, which also ends a loop of links. */
const MAX_DEPTH = 3;

/** Offers are made while a plugin activates, so it knows nothing of what a `git pull` has brought or taken since. */
export class OfferSources {
  private readonly found = new WeakMap<Scope, readonly string[]>();

  /** Notes which files are there, for each plugin that has activated since the last time. */
  note(plugins: readonly Plugin[]): void {
    for (const { scope } of plugins) {
      if (scope && !this.found.has(scope)) this.found.set(scope, sourcesOf(scope).filter(existsSync));
    }
  }

  haveChanged({ scope }: Plugin): boolean {
    if (!scope) return false;
    const found = this.found.get(scope);
    // Times alone would miss these, since moving a folder changes the times of nothing inside it.
    const cameOrWent = (path: string) => found !== undefined && found.includes(path) !== existsSync(path);
    return sourcesOf(scope).some((path) => cameOrWent(path) || changedSince(path, scope.createdAt));
  }
}

function sourcesOf(scope: Scope): string[] {
  const provided = scope.list("provision").filter(({ topic }) => topic === topics.offerSources.name);
  return provided.flatMap(({ data }) => topics.offerSources.schema.parse(data));
}

function changedSince(path: string, time: number, depth = 0): boolean {
  try {
    const stats = statSync(path);
    if (stats.ctimeMs > time) return true;
    const names = stats.isDirectory() && depth < MAX_DEPTH ? readdirSync(path) : [];
    return names.some((name) => changedSince(join(path, name), time, depth + 1));
  } catch {
    // Most are not there, and the plugin reports one that it cannot read.
    return false;
  }
}
