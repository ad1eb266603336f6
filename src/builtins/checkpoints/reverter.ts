import { messageOf, type PluginHost, plural } from "clai";
import { paced } from "clai/unstable";
import type { Checkpoints } from "./checkpoints.ts";
import { Kept } from "./kept.ts";
import { listed, printedName } from "./names.ts";
import { asChanges, CHANGED_SINCE, type Left, type Plan, planReversal, type Step, without } from "./plan.ts";
import { Restoration } from "./restore.ts";
import type { CountedChange, TurnRecord } from "./store.ts";
import { type Change, renamesIn } from "./version.ts";

export interface Reverted {
  /** What the reverting itself changed. */
  readonly record?: string;
  readonly names: readonly string[];
}

export interface Wording {
  /** How the list of restored files starts. */
  readonly verb: string;
  /** The command that reverses this one. */
  readonly opposite: string;
}

const MOST_ASKED_ABOUT = 40;
const PRUNED_TURN = "a turn whose checkpoint has been pruned";

/** Reverses what some records did: asks where it must, and says what came of it. */
export class Reverter {
  constructor(
    private readonly host: PluginHost,
    private readonly checkpoints: Checkpoints,
  ) {}

  /** Undefined when the user backs out. It throws when files could not be written, and can then be called again. */
  async revert(ids: readonly string[], wording: Wording): Promise<Reverted | undefined> {
    const { store, timeline } = this.checkpoints;
    if (ids.length === 0) return { names: [] };
    const records = ids.flatMap((id) => store.load(id) ?? []);
    const reversing = ids.join();
    const { unfinished } = timeline.get();
    const lastTry = unfinished?.reversing === reversing ? store.load(unfinished.record) : undefined;

    const plan = await this.agree(await planReversal(store, records, lastTry, this.nameOf));
    if (!plan) return void this.host.ui.print("Nothing was changed.");
    const startedAt = lastTry?.startedAt ?? Date.now();
    const kept = Kept.create(store, this.host.roots.cwd);
    const save = async (steps: readonly Step[]) => {
      const changes = await addedTo(lastTry, asChanges(steps));
      return store.save({ startedAt, changes, gaps: [], kept: [...(lastTry?.kept ?? []), kept.place] });
    };
    // This is on disk first, so that an undo that is killed halfway can be tried again, and then redone whole.
    let record = await save(plan.steps).catch((error) => {
      throw new Error(`Nothing was changed, since clai cannot save what it would overwrite: ${messageOf(error)}`);
    });
    timeline.update({ unfinished: { reversing, record } });

    const restoration = new Restoration(this.host, store, kept, plan, records[0]?.startedAt ?? startedAt);
    await restoration.run();
    const names = await this.namesOf(restoration.done);
    const pruned = records.length < ids.length ? [PRUNED_TURN] : [];
    this.report(restoration, names, kept, [...pruned, ...records.flatMap(({ gaps }) => gaps)], wording);
    await this.refuseIfFailed(restoration.failed, lastTry !== undefined);
    if (restoration.done.length < plan.steps.length) record = await save(restoration.done);
    return { names, record };
  }

  private readonly nameOf = (path: string) => printedName(this.host, path);

  /** The plan as far as the user allows it. */
  private async agree(proposed: Plan): Promise<Plan | undefined> {
    const { ui } = this.host;
    const plan = without(proposed, [], this.nameOf);
    const doubtful = plan.steps.filter(({ doubt }) => doubt);
    if (doubtful.length === 0) return plan;
    const answer = await this.ask(doubtful);
    if (answer.status === "cancelled") return undefined;
    if (answer.status === "answered" && answer.value) return plan;
    // With nobody to ask, a file that may or may not have gone with the turn comes back, since that destroys nothing.
    const isHarmless = ({ now, doubt }: Step) => answer.status === "no_terminal" && !now && doubt !== CHANGED_SINCE;
    const harmless = doubtful.filter(isHarmless).map(({ path }) => this.nameOf(path));
    if (harmless.length > 0) ui.print(`These may have been removed after clai was stopped: ${listed(harmless)}`);
    const refused = doubtful.filter((step) => !isHarmless(step));
    return without(
      plan,
      refused.map(({ path, doubt }) => ({ path, why: `${doubt}, so it was kept` })),
      this.nameOf,
    );
  }

  private ask(doubtful: readonly Step[]) {
    const { ui } = this.host;
    const files = plural(doubtful.length, "file");
    const them = doubtful.length === 1 ? "it" : "them";
    const onlyEdits = doubtful.every(({ doubt }) => doubt === CHANGED_SINCE);
    const rows = doubtful
      .slice(0, MOST_ASKED_ABOUT)
      .map(({ path, doubt }) => (onlyEdits ? this.nameOf(path) : `${this.nameOf(path)}: ${doubt}`));
    const more = doubtful.length > rows.length ? [`… ${doubtful.length - rows.length} more`] : [];
    const heading = onlyEdits ? `${files} changed since then:` : `${files} may hold more than the turn's own work:`;
    const question = onlyEdits ? `Overwrite ${them} too?` : `Take ${them} back too, and keep a copy?`;
    return ui.confirm(`${question} With n, the rest is still restored.`, {
      show: () => ui.print([heading, ...rows, ...more].join("\n"), { kind: "ask" }),
    });
  }

  private report(restoration: Restoration, names: readonly string[], kept: Kept, gaps: string[], wording: Wording) {
    const { ui } = this.host;
    const { left, failed, setAside } = restoration;
    const isAllBack = left.length + failed.size === 0 && !gaps.includes(PRUNED_TURN);
    const none = isAllBack ? "Those files are already as they were." : "No file was restored.";
    const lines = [names.length > 0 ? `${wording.verb} ${plural(names.length, "file")}: ${listed(names)}` : none];
    if (left.length > 0) lines.push(ui.theme.warning(`Not restored: ${this.reasons(left)}`));
    for (const [path, aside] of setAside) {
      lines.push(ui.theme.warning(`What else was in the folder ${this.nameOf(path)} is now in ${this.nameOf(aside)}.`));
    }
    lines.push(...notCovered(gaps).map(ui.theme.muted));
    if (kept.used.size > 0) {
      const how = failed.size > 0 ? "Copy it from" : `${wording.opposite} puts it back, or copy it from`;
      const days = plural(this.checkpoints.settings.keep_days, "day");
      lines.push(ui.theme.muted(`What this removed or overwrote is kept for ${days}. ${how}:`));
      for (const folder of kept.used) lines.push(ui.theme.muted(folder));
    }
    ui.print(lines.join("\n"));
  }

  /** After a second failure the user may give up, so that one file cannot bar the way to all earlier turns. */
  private async refuseIfFailed(failed: ReadonlyMap<string, string>, isRepeat: boolean): Promise<void> {
    if (failed.size === 0) return;
    const { ui } = this.host;
    const message = `Could not restore ${this.reasons([...failed].map(([path, why]) => ({ path, why })))}.`;
    const show = () => ui.print(message, { kind: "ask" });
    const answer = isRepeat ? await ui.confirm("Leave that as it is, and count this as done?", { show }) : undefined;
    if (answer?.status === "answered" && answer.value) return;
    throw new Error(`${message} Put that right, then give the same command again.`);
  }

  private reasons(files: readonly Left[]): string {
    return listed(files.map(({ path, why }) => `${this.nameOf(path)} (${why})`));
  }

  private async namesOf(done: readonly Step[]): Promise<string[]> {
    const changes = asChanges(done);
    const renames = renamesIn(changes);
    const names: string[] = [];
    for await (const change of paced(changes)) {
      const { path, from = "" } = change;
      if (renames.get(from) === change) names.push(`${this.nameOf(from)} → ${this.nameOf(path)}`);
      else if (!renames.has(path)) names.push(this.nameOf(path));
    }
    return names;
  }
}

/** Joins changes to those of an earlier try, which saw the files first. Nothing reads the line counts of an undo. */
async function addedTo(lastTry: TurnRecord | undefined, changes: readonly Change[]): Promise<CountedChange[]> {
  const byPath = new Map(lastTry?.changes.map((change) => [change.path, change]));
  for await (const change of paced(changes)) {
    if (!byPath.has(change.path)) byPath.set(change.path, { ...change, added: 0, removed: 0 });
  }
  return [...byPath.values()];
}

export function notCovered(gaps: readonly string[]): string[] {
  return gaps.length > 0 ? [`Not covered: ${[...new Set(gaps)].join("; ")}.`] : [];
}
