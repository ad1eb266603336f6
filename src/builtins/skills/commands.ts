import { didYouMean, type Interrupts, type PluginHost, type Prompt, type Undo, UsageError } from "clai";
import type { Pace } from "clai/unstable";
import { tellShortfalls } from "clai/unstable";
import { whyWithheld } from "./access.ts";
import { Catalog } from "./catalog.ts";
import type { Entry } from "./entry.ts";
import type { FolderTrust } from "./trust.ts";

interface Surroundings {
  /** Settles once what plugins provide now has been read and offered. */
  settled(): Promise<void>;
  trustIn(entry: Entry): FolderTrust | undefined;
}

/** Keeps a `/name` registered for each file that the user may invoke. */
export class Commands {
  private catalog = new Catalog([]);
  private readonly registered = new Map<Entry, { alias: string | undefined; undo: Undo }>();

  constructor(
    private readonly host: PluginHost,
    private readonly around: Surroundings,
  ) {}

  async update(catalog: Catalog, pace: Pace): Promise<void> {
    const { host } = this;
    this.catalog = catalog;
    const others = host.inspect().commands.filter(({ owner }) => owner !== host.id);
    const byWord = (commands: typeof others) =>
      new Map(commands.flatMap(({ name, aliases = [], owner }) => [name, ...aliases].map((word) => [word, owner])));
    const taken = byWord(others);
    const held = byWord(others.filter(({ yields }) => !yields));
    const aliasOf = (entry: Entry) => (taken.has(entry.bareName) ? undefined : catalog.aliasOf(entry));

    for (const [entry, { alias, undo }] of this.registered) {
      if (catalog.find(entry.name) === entry && alias === aliasOf(entry)) continue;
      undo();
      this.registered.delete(entry);
    }
    for (const entry of catalog.entries.filter((each) => !this.registered.has(each))) {
      await pace();
      const owner = held.get(entry.name);
      if (owner === undefined) this.register(entry, entry.name, aliasOf(entry));
      else this.registerBeside(entry, owner);
    }
  }

  /** The name is looked up only now, since its file may have come or gone after the line was read. */
  async run(name: string, args: string, interrupts: Interrupts): Promise<Prompt> {
    await this.around.settled();
    const entry = this.catalog.find(name);
    if (!entry) {
      const names = this.host.inspect().commands.map((command) => `/${command.name}`);
      throw new UsageError(`There is no command /${name}.${didYouMean(`/${name}`, names)} /help lists them.`);
    }
    const refusal = await whyWithheld(this.host, entry);
    if (refusal) throw new UsageError(refusal);
    const { invoke } = await import("./invoke.ts");
    return invoke(this.host, { entry, args, trust: this.around.trustIn(entry), signal: interrupts.signal });
  }

  private register(entry: Entry, name: string, alias: string | undefined): void {
    const { description, usage } = entry;
    const undo = this.host.commands.register({
      name,
      aliases: alias ? [alias] : undefined,
      description,
      usage,
      group: "Command files and skills",
      // A plugin that loads later may want the bare name.
      yields: alias || name !== entry.name ? true : undefined,
      run: (args, interrupts) => this.run(entry.name, args, interrupts),
    });
    this.registered.set(entry, { alias, undo });
  }

  /** The file may be shared with another agent, where its name is free, so it need not be renamed. */
  private registerBeside(entry: Entry, owner: string): void {
    const name = `${this.host.id}:${entry.name}`;
    this.register(entry, name, undefined);
    if (entry.forModel) return;
    const message = `${entry.path} is /${name} here, as ${owner} has /${entry.name}.`;
    tellShortfalls(this.host, [{ message, everywhere: entry.folder.origin !== "project" }]);
  }
}
