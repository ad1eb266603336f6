import {
  isInside,
  oneLine,
  type PluginHost,
  plainText,
  plural,
  revealControls,
  type StoredMessage,
  textOf,
  topics,
  UsageError,
  unifiedDiff,
} from "clai";
import type { Checkpoints } from "./checkpoints.ts";
import { count, textsOf } from "./count.ts";
import { restore } from "./restore.ts";
import type { Turn } from "./timeline.ts";

interface Reverted {
  /** What the reverting itself changed. */
  readonly record?: string;
  readonly names: readonly string[];
}

const LISTED_NAMES = 20;
const MAX_DIFF_LINES = 3000;

/** `/undo`, `/redo`, `/rewind` and `/diff`. */
export class Commands {
  constructor(
    private readonly host: PluginHost,
    private readonly checkpoints: Checkpoints,
  ) {}

  async undo(): Promise<void> {
    const { ui } = this.host;
    const { timeline, latestGaps } = this.checkpoints;
    const { turns } = timeline.get();
    const turn = turns.at(-1);
    if (!turn) return ui.print(["There is nothing to undo.", ...notCovered(latestGaps)].join("\n"));
    if (latestGaps.length > 0)
      ui.print(
        ["The last turn has no recorded change, so this is an earlier one.", ...notCovered(latestGaps)].join("\n"),
      );
    // A turn that a note woke has no prompt of its own to go back to.
    const prompt =
      turns.at(-2)?.prompt === turn.prompt ? undefined : this.prompts().find(({ id }) => id === turn.prompt);
    await this.goBack([turn], prompt, async (from) => {
      const later = this.prompts().filter(({ id }) => id > from.id).length;
      const extent = later > 0 ? ` and the ${plural(later, "turn")} since` : "";
      const answer = await ui.confirm(`Rewind the conversation too, to before "${summary(from)}"${extent}?`);
      return answer.status === "answered" && answer.value;
    });
  }

  async rewind(number: string): Promise<void> {
    const prompts = this.prompts();
    if (prompts.length === 0) return this.host.ui.print("There is no turn to go back to.");
    const prompt = number ? prompts[Number(number) - 1] : await this.pick(prompts);
    if (number && !prompt)
      throw new UsageError(`There is no turn ${number}. Give 1 to ${prompts.length}, or nothing to pick.`);
    if (prompt) await this.goBack(this.turnsFrom(prompt), prompt, async () => true);
  }

  async redo(): Promise<void> {
    const { ui } = this.host;
    const { turns, undone } = this.checkpoints.timeline.get();
    const last = undone.at(-1);
    if (!last) return ui.print("There is nothing to redo.");
    const reverted = await this.revert(last.record ? [last.record] : [], "Redid the changes to");
    if (!reverted) return;
    const { heads } = last;
    if (heads && this.prompts().every(({ id }) => id <= heads.to)) {
      if (ui.draft.text === this.moveTo(heads.from, heads.to)) ui.draft.set("");
      ui.print("The conversation is back where it was.");
    } else this.tellModel("brought back changes that had been undone", reverted);
    this.checkpoints.timeline.set({ turns: [...turns, ...last.turns], undone: undone.slice(0, -1) });
    await this.checkpoints.publish([]);
  }

  async diff(path: string): Promise<void> {
    const { ui, roots } = this.host;
    const { store } = this.checkpoints;
    const all = await this.checkpoints.sessionChanges();
    const changes = all.filter((change) => !path || isInside(change.path, roots.real(path)));
    if (changes.length === 0) return ui.print(`This session has changed ${path ? `nothing in ${path}` : "no file"}.`);
    let [room, skipped] = [changes.length === 1 ? Infinity : MAX_DIFF_LINES, 0];
    for (const change of changes.toReversed()) {
      room -= change.added + change.removed;
      if (room < 0) skipped++;
      const texts = room < 0 ? undefined : textsOf(store, change);
      if (!texts) continue;
      const name = roots.display(change.path);
      const sides = [
        `--- ${change.before ? `a/${name}` : "/dev/null"}`,
        `+++ ${change.after ? `b/${name}` : "/dev/null"}`,
      ];
      const diff = [...sides, await unifiedDiff(...texts)].join("\n");
      ui.show(topics.diffs, { path: change.path, diff }, { source: diff });
    }
    if (skipped > 0) ui.print(`Left out for their length: ${plural(skipped, "file")}. /diff PATH shows one.`);
    this.checkpoints.showTable(changes);
  }

  private async goBack(
    taken: readonly Turn[],
    prompt: StoredMessage | undefined,
    rewinds: (from: StoredMessage) => Promise<boolean>,
  ): Promise<void> {
    const { session, ui } = this.host;
    const { timeline } = this.checkpoints;
    const { turns, undone } = timeline.get();
    const records = taken.map(({ record }) => record);
    const reverted = await this.revert(records, "Undid the changes to");
    if (!reverted) return;
    const save = (heads?: { from: number; to: number }) =>
      timeline.set({
        turns: turns.filter((turn) => !taken.includes(turn)),
        undone: [...undone, { turns: [...taken], record: reverted.record, heads }],
      });
    // Before the question too, in case it is never answered.
    save();
    if (prompt && (await rewinds(prompt))) {
      const from = session.messages.at(-1)?.id ?? 0;
      const to = session.messages.findLast(({ id }) => id < prompt.id)?.id ?? 0;
      ui.print(`The conversation is back to before "${summary(prompt)}". /redo returns.`);
      if (!ui.draft.text) ui.draft.set(promptText(prompt));
      session.rewind(to);
      save({ from, to });
    } else this.tellModel("undid your changes", reverted);
    await this.checkpoints.publish([]);
  }

  /** Reverses what some records did, and says what came of it. Undefined when the user backs out. */
  private async revert(ids: readonly string[], verb: string): Promise<Reverted | undefined> {
    const { ui, roots } = this.host;
    const { store } = this.checkpoints;
    if (ids.length === 0) return { names: [] };
    const startedAt = Date.now();
    const records = ids.flatMap((id) => store.load(id) ?? []);
    const steps = records.flatMap(({ changes }) => changes);
    const restored = await restore(this.host, store, steps, records[0]?.startedAt ?? startedAt);
    if (!restored) return void ui.print("Nothing was changed.");
    const names = restored.changes.map(({ path }) => revealControls(roots.display(path)));
    const pruned = records.length < ids.length ? ["a turn whose checkpoint has been pruned"] : [];
    const lines = [
      names.length > 0 ? `${verb} ${plural(names.length, "file")}: ${listed(names)}` : "No file was restored.",
      ...(restored.left.length > 0 ? [ui.theme.warning(`Not restored: ${listed(restored.left)}`)] : []),
      ...notCovered([...pruned, ...records.flatMap(({ gaps }) => gaps)]).map(ui.theme.muted),
    ];
    ui.print(lines.join("\n"));
    return { names, record: store.save({ startedAt, changes: await count(store, restored.changes), gaps: [] }) };
  }

  /** Moves the conversation forward again, and returns the prompt that the rewind put in the draft. */
  private moveTo(head: number, rewoundTo: number): string | undefined {
    this.host.session.rewind(head);
    const prompt = this.prompts().find(({ id }) => id > rewoundTo);
    return prompt && promptText(prompt);
  }

  private async pick(prompts: readonly StoredMessage[]): Promise<StoredMessage | undefined> {
    const files = (turns: readonly Turn[]) => [...new Set(this.checkpoints.stepsOf(turns).map(({ path }) => path))];
    const { turns } = this.checkpoints.timeline.get();
    const items = prompts.map((prompt, index) => {
      const own = files(turns.filter((turn) => turn.prompt === prompt.id)).length;
      const restored = () => files(this.turnsFrom(prompt)).map((path) => revealControls(this.host.roots.display(path)));
      return {
        label: `${index + 1}. ${summary(prompt)}`,
        detail: own > 0 ? `changed ${plural(own, "file")}` : undefined,
        value: prompt,
        preview: () => [`Restores ${plural(restored().length, "file")}`, ...restored()],
      };
    });
    const answer = await this.host.ui.menu({ title: "Go back to before which turn?", items: () => items.toReversed() });
    if (answer.status === "no_terminal") throw new UsageError(`Name the turn: /rewind 1 to ${prompts.length}.`);
    return answer.status === "answered" ? answer.value : undefined;
  }

  private tellModel(deed: string, { names }: Reverted): void {
    if (names.length > 0)
      this.host.session.note(`The user ${deed} in: ${listed(names)}. Read these again before editing.`);
  }

  private turnsFrom(prompt: StoredMessage): Turn[] {
    return this.checkpoints.timeline.get().turns.filter((turn) => turn.prompt >= prompt.id);
  }

  private prompts(): StoredMessage[] {
    return this.host.session.messages.filter((message) => message.role === "user" && message.kind === "prompt");
  }
}

function promptText({ content }: StoredMessage): string {
  return textOf(content.slice(0, 1));
}

function summary(prompt: StoredMessage): string {
  return oneLine(plainText(promptText(prompt)), 50);
}

function listed(names: readonly string[]): string {
  const rest = names.length - LISTED_NAMES;
  return names.slice(0, LISTED_NAMES).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

function notCovered(gaps: readonly string[]): string[] {
  return gaps.length > 0 ? [`Not covered: ${[...new Set(gaps)].join("; ")}.`] : [];
}
