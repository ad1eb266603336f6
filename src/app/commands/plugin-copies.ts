import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UsageError } from "../../kit/errors.ts";
import { plural } from "../../kit/format.ts";
import { builtInSource } from "../../plugins/ejected/built-in-source.ts";
import { changesIn } from "../../plugins/ejected/changes.ts";
import { Draft } from "../../plugins/ejected/draft.ts";
import { gitMerge } from "../../plugins/ejected/git-merge.ts";
import { changeFiles } from "../../plugins/ejected/journal.ts";
import { brokenImports, type Conflict, conflictsIn, mergeTrees } from "../../plugins/ejected/merge.ts";
import { recordOf } from "../../plugins/ejected/origin.ts";
import { byHand, originOf } from "../../plugins/ejected/standing.ts";
import { filesOf, fingerprintOf, readTree, type Tree, writeTree } from "../../plugins/ejected/tree.ts";
import { EJECTED_MARK } from "../../plugins/sources/declared.ts";
import { placeToKeep } from "../../plugins/sources/discover.ts";
import type { AdminParts, PluginAdmin } from "./plugin-admin.ts";
import type { PluginInstaller } from "./plugin-installer.ts";

const CONFLICTS_SHOWN = 5;
const LINES_OF_A_CONFLICT = 24;

/** The merge needs the user's hand. */
class Unfinished extends Error {}

/** `plugins diff` and `plugins update` for ejected built-ins. Each returns what to say. */
export class PluginCopies {
  constructor(
    private readonly parts: AdminParts,
    private readonly admin: PluginAdmin,
    private readonly installer: PluginInstaller,
    private readonly signal?: AbortSignal,
  ) {}

  async diff(id: string): Promise<string> {
    const { yours, base, release } = await this.read(id);
    const changes = await changesIn(yours, base ?? release);
    if (!changes) return `You have not changed ${id}.`;
    return base ? changes : `What ${id} came from is not known, so this compares it with the built-in.\n${changes}`;
  }

  /** A failure leaves the copy as it was. */
  async update(id: string): Promise<string> {
    const { folder, standing, yours, base, release } = await this.read(id);
    if (standing.state === "ahead") throw new Error(`${standing.detail} ${standing.fix}`);
    if (standing.state === "current") {
      // A copy with no record gets one, for the next upgrade.
      await this.write(id, folder, { yours, merged: yours, release }, async () => {});
      return `${id} is up to date.`;
    }
    if (!base) throw new Error(`${id} cannot be merged: its record of what it came from is damaged. ${byHand(id)}`);
    if (fingerprintOf(yours) === fingerprintOf(base)) {
      await this.write(id, folder, { yours, merged: release, release }, async () => {});
      await this.admin.apply(id);
      return `Updated ${id}: you had not changed it, so it is this release's now.`;
    }

    const { paths } = this.parts.host;
    const sides = { base, yours, release };
    const draft = new Draft(id, sides, paths);
    let merged = draft.read();
    try {
      merged ??= await mergeTrees(sides, gitMerge(this.parts.children, this.signal));
      // Markers in a file that is as the user had it are the user's own text.
      const conflicts = conflictsIn(new Map([...merged].filter(([file, text]) => text !== yours.get(file))));
      if (conflicts.length > 0) throw new Unfinished(describe(conflicts));
      const broken = brokenImports(merged, sides);
      if (broken.length > 0) throw new Unfinished(`The merge does not load: ${broken.join(" ")}`);
      const before = placeToKeep(paths, id);
      await this.write(id, folder, { yours, merged, release }, async () => {
        const failure = await this.failureToLoad(id);
        if (failure) throw new Unfinished(`The merge does not load: ${failure.replaceAll(folder, draft.folder)}`);
        writeTree(before, yours);
      }).catch(async (error) => {
        await this.admin.apply(id);
        throw error;
      });
      draft.discard();
      return `Updated ${id}, with your changes. Its code from before is kept in ${before}.`;
    } catch (error) {
      this.signal?.throwIfAborted();
      const said = `${id} stays as it was. ${messageOf(error)}`;
      if (!merged || !(error instanceof Unfinished)) throw new Error(said);
      draft.keep(merged);
      throw new Error(`${said}\n${wayForward(id, draft)}`);
    }
  }

  private async read(id: string) {
    const { path: folder, copy: standing, source } = this.admin.find(id);
    if (source === "built-in")
      throw new UsageError(`${id} is not ejected. To get a copy to change: plugins eject ${id}`);
    if (!folder || !standing) throw new UsageError(`${id} is not an ejected copy of a built-in.`);
    const { install } = this.parts.host.paths;
    const base = await (await originOf(id, folder, install))?.base();
    const release = builtInSource(id, install);
    return { folder, standing, yours: readTree(folder), base, release };
  }

  private async write(
    id: string,
    folder: string,
    { yours, merged, release }: Record<"yours" | "merged" | "release", Tree>,
    check: () => Promise<void>,
  ): Promise<void> {
    const contents = new Map<string, string | undefined>();
    for (const file of filesOf(yours, merged)) {
      const text = merged.get(file);
      if (text === yours.get(file)) continue;
      const model = join(folder, yours.has(file) ? file : "index.ts");
      const hasCrlf = existsSync(model) && readFileSync(model).includes("\r\n");
      contents.set(file, hasCrlf ? text?.replaceAll("\n", "\r\n") : text);
    }
    contents.set(EJECTED_MARK, await recordOf(id, release, this.parts.host.paths.install));
    await changeFiles(folder, contents, check);
  }

  /** The import is tried by itself first, since a copy that is off, or whose reload has to wait, is not loaded now. */
  private async failureToLoad(id: string): Promise<string | undefined> {
    const plugin = this.parts.loader.get(id);
    if (!plugin) return undefined;
    const code = await plugin.import();
    const { failure } = plugin;
    plugin.failure = undefined;
    code?.graph?.retire();
    return code ? this.installer.failureToLoad(id) : failure?.message;
  }
}

function describe(conflicts: readonly Conflict[]): string {
  const places = conflicts.map(({ file, line, text }, index) => {
    if (index >= CONFLICTS_SHOWN) return `${file}:${line}`;
    const lines = text.split("\n");
    const cut = lines.length > LINES_OF_A_CONFLICT ? ["…"] : [];
    return [`${file}:${line}`, ...[...lines.slice(0, LINES_OF_A_CONFLICT), ...cut].map((row) => `  ${row}`)].join("\n");
  });
  return [`Your changes conflict with this release's in ${plural(conflicts.length, "place")}:`, ...places].join("\n");
}

function wayForward(id: string, draft: Draft): string {
  return [
    `The merge so far is in ${draft.folder}`,
    `Edit or delete files there until it is right, then run again: clai plugins update ${id}`,
    `Or set your copy aside and use the built-in: clai plugins remove ${id}`,
    ...draft.earlier().map((folder) => `A merge from before the copy or clai changed is kept, unused, in ${folder}`),
  ].join("\n");
}
