import { textWidth } from "../../kit/width.ts";
import { topics } from "../../plugins/api/topics.ts";
import type { Block, BlockKind, Row } from "../../plugins/api/view.ts";
import { createTheme } from "../../theme.ts";
import { MARKDOWN } from "../session/blocks.ts";
import { type BlockDrawer, gutter, REASONING, withoutGraphics } from "./draw-block.ts";
import type { MarkdownStream } from "./markdown/stream.ts";
import type { Screen } from "./screen.ts";

export type Entry = { -readonly [Key in keyof Block]: Block[Key] };
export type Content = Pick<Block, "kind" | "topic" | "data" | "source">;

/** What the transcript view can go back to. The scrollback and the session keep the rest. */
const KEPT = { blocks: 3000, characters: 4_000_000 };
const REMEMBERED_ROWS = 300;
/** Runs of these need no empty row between them. */
const LISTED: readonly BlockKind[] = ["tool", "ask", "note", "error"];
/** Notes that start something of their own: each file of `/diff`, and the first screen after warnings. */
const APART: readonly (string | undefined)[] = [topics.diffs.name, topics.header.name];

/** The blocks of this process. An open one is drawn live; closing prints it, once. */
export class Transcript {
  readonly blocks: Entry[] = [];
  turn = 0;
  private readonly openBlocks = new Map<Entry, { key: string; rows: string[] } | undefined>();
  private streaming: { entry: Entry; markdown: MarkdownStream; decorate(row: string): string } | undefined;
  readonly uncoloured = createTheme("auto", 0);
  private lastPrinted: Pick<Block, "id" | "kind"> | undefined;
  /** The block on each of the latest rows of the screen. */
  private rowOwners: (number | undefined)[] = [];
  private count = 0;
  private characters = 0;

  constructor(
    private readonly screen: Screen,
    private readonly drawer: BlockDrawer,
  ) {}

  open(content: Content): Entry {
    const entry = this.add(content);
    this.openBlocks.set(entry, undefined);
    return entry;
  }

  update(entry: Entry, change: Partial<Content>): void {
    if (!entry.open) return;
    Object.assign(entry, change);
    this.openBlocks.set(entry, undefined);
    this.screen.redraw();
  }

  close(entry: Entry): void {
    if (!entry.open) return;
    this.openBlocks.delete(entry);
    // The list follows the screen, where blocks stand in closing order.
    const index = this.blocks.lastIndexOf(entry);
    if (index >= 0) this.blocks.splice(index, 1);
    this.blocks.push(entry);
    this.settle(entry);
    this.print(entry, false);
  }

  /** Lists blocks that were never printed, as many of the latest as there is room for. Their turns are below 0. */
  insertAfter(previous: Entry, earlier: readonly Entry[]): void {
    const at = this.blocks.indexOf(previous) + 1;
    if (at === 0) return;
    const firstTurn = -this.count - (earlier.at(-1)?.turn ?? 0) - 1;
    for (const entry of earlier.toReversed()) {
      if (this.blocks.length >= KEPT.blocks || this.characters + entry.source.length > KEPT.characters) break;
      this.characters += entry.source.length;
      this.blocks.splice(at, 0, { ...entry, id: ++this.count, turn: firstTurn + entry.turn });
    }
  }

  print(block: Block, expanded: boolean): void {
    const { theme, terminal } = this.screen;
    this.commit(block, this.drawer.draw(block, theme, terminal.columns, expanded), true);
  }

  stream(kind: "text" | "reasoning", text: string): void {
    const topic = kind === "text" ? MARKDOWN : REASONING;
    if (this.streaming?.entry.topic !== topic) this.endStream("step");
    this.streaming ??= this.startStream(topic);
    const { entry, markdown, decorate } = this.streaming;
    entry.source += text;
    this.commit(entry, markdown.push(text).map(decorate), false);
  }

  /** Text that led to calls was narration. Returns whether any had streamed. */
  endStream(kind: "step" | "reply"): boolean {
    if (!this.streaming) return false;
    const { entry, markdown, decorate } = this.streaming;
    this.streaming = undefined;
    this.commit(entry, markdown.end().map(decorate), false);
    if (entry.topic === MARKDOWN) entry.kind = kind;
    this.settle(entry);
    return true;
  }

  liveRows(): string[] {
    const { theme, terminal } = this.screen;
    const key = `${terminal.columns}`;
    const { entry, markdown, decorate = String } = this.streaming ?? {};
    const preview = markdown?.preview().map(decorate) ?? [];
    const rows = entry && preview.length > 0 ? [...this.gapBefore(entry, false), ...preview] : [];
    for (const [block, cached] of this.openBlocks) {
      const drawn =
        cached?.key === key ? cached.rows : withoutGraphics(this.drawer.draw(block, theme, terminal.columns, false));
      this.openBlocks.set(block, { key, rows: drawn });
      rows.push(
        ...(rows.length === 0 && drawn.length > 0 ? this.gapBefore(block, true) : []),
        ...drawn.slice(0, terminal.rows),
      );
    }
    return rows;
  }

  /** The block on the row that is this many above the live region; 1 is the nearest. */
  blockAbove(rows: number): Block | undefined {
    const id = rows > 0 ? this.rowOwners.at(-rows) : undefined;
    return this.blocks.find((block) => block.id === id);
  }

  private startStream(topic: string): NonNullable<Transcript["streaming"]> {
    const { theme, terminal } = this.screen;
    const thinking = topic === REASONING;
    const entry = this.add({ kind: thinking ? "step" : "reply", topic, data: null, source: "" });
    const markdown = this.drawer.views.stream(
      thinking ? this.uncoloured : theme,
      () => terminal.columns - (thinking ? 2 : 0),
    );
    return { entry, markdown, decorate: (row) => (thinking ? gutter("step", true, theme) + theme.thinking(row) : row) };
  }

  private add(content: Content): Entry {
    const entry = { ...content, id: ++this.count, turn: this.turn, open: true };
    this.blocks.push(entry);
    this.screen.redraw();
    return entry;
  }

  private settle(entry: Entry): void {
    entry.open = false;
    this.characters += entry.source.length;
    while (this.blocks.length > KEPT.blocks || (this.characters > KEPT.characters && this.blocks.length > 1)) {
      const oldest = this.blocks.shift();
      if (oldest && !oldest.open) this.characters -= oldest.source.length;
    }
  }

  private gapBefore(block: Pick<Block, "id" | "kind" | "topic">, whole: boolean): string[] {
    const last = this.lastPrinted;
    const isApart = block.kind === "note" && APART.includes(block.topic);
    const isListed = LISTED.includes(block.kind) && !isApart;
    const continues = last && ((last.id === block.id && !whole) || (last.kind === block.kind && isListed));
    return !last || continues ? [] : [""];
  }

  private commit(block: Block, rows: readonly Row[], whole: boolean): void {
    this.screen.redraw();
    if (rows.length === 0) return;
    const gap = this.gapBefore(block, whole);
    this.screen.compositor.commit(gap);
    this.screen.compositor.commit(rows);
    this.lastPrinted = { id: block.id, kind: block.kind };
    if (!this.screen.terminal.modes.mouse) return;
    const height = (row: string) => Math.max(1, Math.ceil(textWidth(row) / this.screen.terminal.columns));
    const owners = withoutGraphics(rows.slice(-REMEMBERED_ROWS)).flatMap((row) =>
      Array<number>(height(row)).fill(block.id),
    );
    this.rowOwners = [...this.rowOwners, ...gap.map(() => undefined), ...owners].slice(-REMEMBERED_ROWS);
  }
}
