import { type Finding, type PluginHost, plural, topics, type Undo } from "clai";
import { type AgentFile, findingOf, pacer } from "clai/unstable";
import { whyWithheld } from "./access.ts";
import { Catalog } from "./catalog.ts";
import { Commands } from "./commands.ts";
import type { Entry } from "./entry.ts";
import type { Folder } from "./folders.ts";
import { grantsOf } from "./grants.ts";
import { fillVariables, variablesOf } from "./placeholders.ts";
import { pointToSkillTool } from "./reach.ts";
import { type FolderRead, readFolder } from "./read-folder.ts";
import { offerSkills } from "./skill-tool.ts";
import { announceUnusedKeys, unusedKeyFindings } from "./unused-keys.ts";

/** All that the project's, the user's and the plugins' folders hold, and what the model and the user get of it. */
export class Library {
  readonly commands: Commands;
  private readonly reads = new WeakMap<object, FolderRead>();
  private readonly withheld = new WeakMap<Entry, boolean>();
  private current: readonly FolderRead[] = [];
  private usable: readonly Entry[] = [];
  private skillUndos: readonly Undo[] = [];

  constructor(
    private readonly host: PluginHost,
    private readonly folders: readonly Folder[],
    settled: () => Promise<void>,
  ) {
    const trustIn = (entry: Entry) => this.reads.get(entry.folder)?.trust;
    this.commands = new Commands(host, { settled, trustIn });
    pointToSkillTool(host, () => this.usable);
    host.provide(topics.statusLines, { label: "prompt files", atStart: true, text: () => this.summary() });
    host.diagnose(() => settled().then(() => this.findings()));
  }

  /** Reads the folders that it has not read yet, and drops those that are no longer provided. */
  async read(): Promise<void> {
    const pace = pacer();
    const sources = [
      ...this.folders.map((folder) => ({ key: folder, folder })),
      ...this.host.provided(topics.promptFiles).map(({ data }) => ({ key: data, folder: providedFolder(data) })),
    ];
    const current: FolderRead[] = [];
    for (const { key, folder } of sources) {
      const read = this.reads.get(key) ?? (await readFolder(this.host, folder, pace));
      this.reads.set(key, read);
      current.push(read);
    }
    this.current = current;
  }

  /** Gives the model the skills, and the user a `/name` for each skill and command file. */
  async offer(): Promise<void> {
    const pace = pacer();
    const usable: Entry[] = [];
    for (const entry of this.entries()) {
      await pace();
      if (!(await this.isWithheld(entry))) usable.push(entry);
    }
    this.usable = usable;
    for (const undo of this.skillUndos) undo();
    this.skillUndos = offerSkills(this.host, usable);
    await this.commands.update(new Catalog(usable.filter(({ forUser }) => forUser)), pace);
    announceUnusedKeys(this.host, usable);
  }

  /** Not from `usable`, which stays empty under `--doctor`, where no session starts. */
  async agents(): Promise<AgentFile[]> {
    const agents: Entry[] = [];
    for (const entry of this.entries())
      if (entry.kind === "agents" && !(await this.isWithheld(entry))) agents.push(entry);
    return new Catalog(agents).entries.map((entry) => {
      const { name, path, description, body, fields } = entry;
      return { name, path, description, fields, prompt: fillVariables(body, variablesOf(this.host, entry)) };
    });
  }

  private entries(): Entry[] {
    return this.current.flatMap(({ entries }) => entries);
  }

  private async isWithheld(entry: Entry): Promise<boolean> {
    const known = this.withheld.get(entry);
    if (known !== undefined) return known;
    const message = await whyWithheld(this.host, entry);
    if (message) this.host.emit(topics.problems, { level: "warning", message });
    this.withheld.set(entry, message !== undefined);
    return message !== undefined;
  }

  /** Empty until the folders have been read, since the first screen does not wait for that. */
  private summary(): string {
    return this.entries().length > 0 ? this.counts() : "";
  }

  private counts(): string {
    const count = (kind: Entry["kind"], word: string) =>
      plural(this.entries().filter((entry) => entry.kind === kind).length, word);
    return `${count("skills", "skill")}, ${count("commands", "command file")}, ${count("agents", "agent")}`;
  }

  private findings(): Finding[] {
    const entries = this.entries();
    const shortfalls = entries.flatMap((entry) => grantsOf(this.host, entry).shortfalls);
    return [
      { subject: "skills", detail: this.counts() },
      ...unusedKeyFindings(this.host, entries),
      ...shortfalls.map((shortfall) => findingOf("skills", shortfall)),
    ];
  }
}

function providedFolder(data: Omit<Folder, "origin">): Folder {
  return { ...data, origin: "plugin" };
}
