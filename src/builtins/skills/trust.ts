import { relative } from "node:path";
import { formatCount, type Offer, type PluginHost, plural } from "clai";
import { type Pace, pacer } from "clai/unstable";
import { MAX_COVERED_FILES, readContents } from "./contents.ts";
import type { Entry } from "./entry.ts";
import type { Folder } from "./folders.ts";
import type { Found } from "./walk.ts";

/** What the user is asked to approve of one of the project's folders: its files, and apart from those, their tools. */
export class FolderTrust {
  readonly coversFiles: boolean;
  private coversTools = false;

  private constructor(
    private readonly host: PluginHost,
    private readonly folder: Folder,
    private readonly offer: Offer,
  ) {
    this.coversFiles = host.trust(offer);
  }

  static async of(host: PluginHost, folder: Folder, found: readonly Found[], pace: Pace): Promise<FolderTrust> {
    const name = `the ${folder.kind} in ${relative(host.roots.project, folder.path)}`;
    const names = found.map((file) => (folder.kind === "agents" ? file.name : `/${file.name}`)).join(", ");
    const pairs: string[] = [];
    for (const file of found) {
      await pace();
      pairs.push(JSON.stringify([file.name, file.text]));
    }
    const texts = `[${pairs.join(",")}]`;
    if (folder.kind !== "skills") return new FolderTrust(host, folder, { name, detail: names, content: texts });

    const { print, files, isWhole } = await readContents(folder.path, pace);
    const covered = isWhole
      ? `${plural(files, "file")} in all`
      : `only the first ${formatCount(MAX_COVERED_FILES)} files`;
    // Version 0.1.0 stored approvals of the SKILL.md files alone.
    return new FolderTrust(host, folder, {
      name,
      detail: `${names} (${covered})`,
      content: print,
      formerContent: texts,
    });
  }

  /** It is an offer of its own, so that no approval which was given without seeing the tools can grant them. */
  offerTools(entries: readonly Entry[]): void {
    const grants = entries
      .filter(({ forUser, allowedTools }) => forUser && allowedTools.length > 0)
      .map(({ name, allowedTools }) => `/${name} may use, without asking, ${allowedTools.join(", ")}`);
    if (grants.length === 0) return;
    const detail = grants.join("; ");
    const content = JSON.stringify([detail, this.offer.content]);
    this.coversTools = this.host.trust({ name: `tools for ${this.offer.name}`, detail, content });
  }

  /** Why its files grant no tools now. A granted command often runs a skill's script, which may have been rewritten. */
  async whyNoTools(): Promise<string | undefined> {
    if (!this.coversTools) return "you have not approved them. /trust shows them";
    const { kind, path } = this.folder;
    if (kind !== "skills" || (await readContents(path, pacer())).print === this.offer.content) return undefined;
    return `a file in ${this.host.roots.display(path)} has changed. /plugins reload ${this.host.id}, then /trust`;
  }
}
