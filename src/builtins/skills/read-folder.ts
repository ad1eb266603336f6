import { messageOf, type PluginHost, topics } from "clai";
import type { Pace } from "clai/unstable";
import { type Entry, parseEntry } from "./entry.ts";
import type { Folder } from "./folders.ts";
import { FolderTrust } from "./trust.ts";
import { type Found, findFiles } from "./walk.ts";

/** What is parsed of a folder that awaits trust, to name its broken files and show its tools. YAML can be slow. */
const UNTRUSTED = { files: 100, withTools: 500, characters: 4000 };
const WARNINGS_FOR_A_FOLDER = 10;

export interface FolderRead {
  /** Empty while the folder awaits trust. */
  readonly entries: readonly Entry[];
  /** Only a project's folder has one. */
  readonly trust: FolderTrust | undefined;
}

/** A file that cannot be read is named, and left out. */
export async function readFolder(host: PluginHost, folder: Folder, pace: Pace): Promise<FolderRead> {
  const { found: all, problems } = await findFiles(folder, pace);
  const found = all.filter(({ name }) => folder.kind !== "agents" || !/(^|:)readme$/i.test(name));
  const needsTrust = folder.origin === "project" && found.length > 0;
  const trust = needsTrust ? await FolderTrust.of(host, folder, found, pace) : undefined;
  const isUsed = trust?.coversFiles ?? true;

  const entries: Entry[] = [];
  for (const file of isUsed ? found : sampleOf(found)) {
    await pace();
    try {
      entries.push(await parseEntry(folder, file));
    } catch (error) {
      problems.push(`Cannot read ${file.path}: ${messageOf(error)}.`);
    }
  }
  trust?.offerTools(entries);

  const more = problems.length - WARNINGS_FOR_A_FOLDER;
  if (more > 0) problems.splice(WARNINGS_FOR_A_FOLDER, more, `${folder.path} has ${more} more such problems.`);
  for (const message of problems) host.emit(topics.problems, { level: "warning", message });
  return { entries: isUsed ? entries : [], trust };
}

function sampleOf(found: readonly Found[]): Found[] {
  return found
    .map((file) => ({ ...file, text: file.text.slice(0, UNTRUSTED.characters) }))
    .filter(({ text }, index) => index < UNTRUSTED.files || text.includes("allowed-tools"))
    .slice(0, UNTRUSTED.files + UNTRUSTED.withTools);
}
