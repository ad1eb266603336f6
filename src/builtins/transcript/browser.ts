import { type Block, type FullScreenView, type Key, type Mouse, oneLine, type Ui, type View } from "clai";
import { copyBlocks, copyTurn } from "./copy.ts";
import type { Folds } from "./folds.ts";
import { Search } from "./search.ts";
import { type Place, Viewport } from "./viewport.ts";

const HINTS = "↑↓ move · enter unfold · / search · y copy · Y copy turn · q close";
const MARGIN = 2;
const WHEEL_ROWS = 3;
/** Rows kept in sight around a match. */
const MATCH_CONTEXT = 3;

/** The transcript view: a cursor that moves by block, over a window that follows the end until it is moved. */
export class Browser implements FullScreenView {
  private readonly viewport: Viewport;
  private chosen: Block | undefined;
  private search = new Search("");
  /** Set while a search is typed: where it began, and the block that it has unfolded for now. */
  private typing: { origin: Block | undefined; peeked?: Block } | undefined;
  private message = "";
  private shown: readonly Place[] = [];

  constructor(
    private readonly ui: Ui,
    private readonly folds: Folds,
    private readonly close: () => void,
  ) {
    this.viewport = new Viewport(ui, folds);
  }

  draw({ theme, width }: View, height: number): string[] {
    const { viewport, cursor } = this;
    [viewport.width, viewport.height] = [Math.max(1, width - MARGIN), Math.max(1, height - 1)];
    this.shown = viewport.visible();
    const rows = Array.from({ length: viewport.height }, (_, index) => {
      const place = this.shown[index];
      const row = place && viewport.rowsOf(place.block)[place.row];
      if (row === undefined) return "";
      return (place?.block === cursor ? theme.accent("┃ ") : "  ") + this.search.mark(row, theme);
    });
    const { blocks } = this.ui;
    const position = `${cursor ? blocks.indexOf(cursor) + 1 : 0}/${blocks.length}${viewport.following ? " following" : ""}`;
    const status = this.typing
      ? `/${this.search.text}${theme.inverse(" ")} ${theme.warning(this.message)}`
      : theme.warning(this.message) || theme.muted(this.search.text ? `n older · N newer · ${HINTS}` : HINTS);
    return [...rows, `${theme.inverse(` ${position} `)} ${status}`];
  }

  key(key: Key): void {
    // The enter that ends a search leaves its "not found" standing.
    if (!this.typing || key.name !== "enter") this.message = "";
    if (this.typing) return this.typeSearch(key, this.typing);
    const { ui, cursor, viewport } = this;
    const actions: [names: string[], run: () => void][] = [
      [["q", "escape", "ctrl+c", "ctrl+r"], () => this.close()],
      [["up", "k"], () => this.move(-1)],
      [["down", "j"], () => this.move(1)],
      [["["], () => this.move(-1, "user")],
      [["]"], () => this.move(1, "user")],
      [["pageup", "ctrl+u", "b"], () => this.scroll(1 - viewport.height)],
      [["pagedown", "ctrl+d", "f"], () => this.scroll(viewport.height - 1)],
      [["home", "g"], () => this.select(ui.blocks[0])],
      [["end", "G"], () => this.follow()],
      [["enter", "space", "tab"], () => this.toggle(cursor)],
      [["/"], () => this.startSearch()],
      [["n"], () => this.findNext(-1)],
      [["N"], () => this.findNext(1)],
      [["y"], () => cursor && this.say(copyBlocks(ui, [cursor], "the block"))],
      [["Y"], () => cursor && this.say(copyTurn(ui, cursor.turn))],
    ];
    actions.find(([names]) => names.includes(key.name))?.[1]();
  }

  mouse({ action, row }: Mouse): void {
    if (action === "press") this.toggle(this.shown[row]?.block);
    else if (action !== "release") this.scroll(action === "wheel_up" ? -WHEEL_ROWS : WHEEL_ROWS);
  }

  private get cursor(): Block | undefined {
    const { blocks } = this.ui;
    if (!this.chosen) return blocks.at(-1);
    return blocks.includes(this.chosen) ? this.chosen : blocks[0];
  }

  private say(message: string): void {
    this.message = message;
  }

  private follow(): void {
    this.chosen = undefined;
    this.viewport.follow();
  }

  private select(block: Block | undefined): void {
    if (!block) return;
    this.chosen = block;
    this.viewport.reveal({ block, row: 0 }, this.viewport.rowsOf(block).length);
  }

  private move(step: 1 | -1, kind?: Block["kind"]): void {
    const { blocks } = this.ui;
    const from = this.cursor ? blocks.indexOf(this.cursor) : 0;
    const fits = (block: Block, index: number) =>
      (index - from) * step > 0 && (!kind || block.kind === kind) && this.viewport.rowsOf(block).length > 0;
    const next = step > 0 ? blocks.find(fits) : blocks.findLast(fits);
    if (next) this.select(next);
    else if (step > 0) this.follow();
  }

  /** The cursor stays in sight, so that `y` and `enter` never act on a block that cannot be seen. */
  private scroll(rows: number): void {
    const { cursor, viewport } = this;
    viewport.scroll(rows);
    if (viewport.following) return this.follow();
    const places = viewport.visible().filter(({ block, row }) => row < viewport.rowsOf(block).length);
    this.chosen = places.some(({ block }) => block === cursor) ? cursor : places.at(rows < 0 ? -1 : 0)?.block;
  }

  private toggle(block: Block | undefined): void {
    if (!block) return;
    this.viewport.pin();
    this.chosen = block;
    if (!block.open && !this.folds.canFold(block)) return;
    this.folds.set(block, !this.folds.isUnfolded(block));
    this.select(block);
  }

  private startSearch(): void {
    this.search = new Search("");
    this.typing = { origin: this.cursor };
  }

  private typeSearch({ name, text }: Key, typing: NonNullable<Browser["typing"]>): void {
    if (name === "enter") {
      this.typing = undefined;
      return;
    }
    const cancelled = name === "escape" || name === "ctrl+c";
    if (!cancelled && name !== "backspace" && text === undefined) return;
    const before = this.search.text;
    const typed = name === "backspace" ? [...before].slice(0, -1).join("") : before + (text ?? "").split("\n")[0];
    this.search = new Search(cancelled ? "" : typed);
    if (cancelled) this.typing = undefined;
    if (typing.peeked) this.folds.set(typing.peeked, false);
    this.select(typing.origin);
    typing.peeked = this.jump(typing.origin ? this.ui.blocks.indexOf(typing.origin) : -1, -1);
  }

  private findNext(step: 1 | -1): void {
    const { cursor } = this;
    if (cursor) this.jump(this.ui.blocks.indexOf(cursor) + step, step);
  }

  /** Goes to the nearest match. Returns its block if that had to be unfolded. */
  private jump(from: number, step: 1 | -1): Block | undefined {
    const { search, viewport, folds } = this;
    const block = search.find(this.ui.blocks, from, step);
    if (!block) return void (search.text && this.say(`No block holds "${oneLine(search.text, 30)}".`));
    const matchingRow = () => viewport.rowsOf(block).findIndex((row) => search.matches(row));
    const hidden = matchingRow() < 0 && !folds.isUnfolded(block) && folds.canFold(block);
    if (hidden) folds.set(block, true);
    this.select(block);
    viewport.reveal({ block, row: Math.max(0, matchingRow() - MATCH_CONTEXT) }, 2 * MATCH_CONTEXT + 1);
    return hidden ? block : undefined;
  }
}
