import { type Block, type Theme, type Ui, wrap } from "clai";
import type { Folds } from "./folds.ts";

/** A row of a block. Blocks come and go, so a place names its block rather than a row of the whole. */
export interface Place {
  readonly block: Block;
  readonly row: number;
}

interface Drawn extends Pick<Block, "source" | "data" | "kind" | "open"> {
  readonly width: number;
  readonly expanded: boolean;
  readonly theme: Theme;
  readonly rows: readonly string[];
}

/** A window on the transcript. Only the blocks that it passes over are ever drawn. */
export class Viewport {
  width = 80;
  height = 24;
  /** Undefined while the window follows the end. */
  private pinned: Place | undefined;
  private readonly cache = new WeakMap<Block, Drawn>();

  constructor(
    private readonly ui: Ui,
    private readonly folds: Folds,
  ) {}

  get following(): boolean {
    return this.pinned === undefined;
  }

  rowsOf(block: Block): readonly string[] {
    const { source, data, kind, open } = block;
    const { width } = this;
    const wanted = { source, data, kind, open, width, expanded: this.folds.isUnfolded(block), theme: this.ui.theme };
    const cached = this.cache.get(block);
    if (cached && Object.entries(wanted).every(([name, value]) => cached[name as keyof Drawn] === value))
      return cached.rows;
    // A reply's code is left for the terminal to wrap, which the alternate screen does not do.
    const rows = this.ui.draw(block, wanted).flatMap((row) => wrap(row, width));
    this.cache.set(block, { ...wanted, rows });
    return rows;
  }

  /** The place on each row of the window. One past a block's rows is the gap under it. */
  visible(): Place[] {
    const top = this.top();
    if (!top) return [];
    const places: Place[] = [];
    const { blocks } = this.ui;
    for (let index = blocks.indexOf(top.block), row = top.row; places.length < this.height; index++, row = 0) {
      const block = blocks[index];
      if (!block) break;
      for (const end = this.heightAt(index); row < end && places.length < this.height; )
        places.push({ block, row: row++ });
    }
    return places;
  }

  follow(): void {
    this.pinned = undefined;
  }

  /** Holds the window still, whatever is added or unfolded. */
  pin(): void {
    this.pinned = this.top();
  }

  scroll(rows: number): void {
    const top = this.top();
    this.pinned = top && this.moved(top, rows);
    if (rows > 0 && this.reachesEnd()) this.follow();
  }

  /** Scrolls as little as will show `count` rows from a place, or as many of them as fit. */
  reveal(place: Place, count: number): void {
    const top = this.top();
    const lowest = this.moved(place, Math.min(count, this.height) - this.height);
    this.pinned = !top || this.isBefore(place, top) ? place : this.isBefore(top, lowest) ? lowest : top;
  }

  private top(): Place | undefined {
    const { blocks } = this.ui;
    const [first, last] = [blocks[0], blocks.at(-1)];
    if (!first || !last) return undefined;
    const end = this.moved({ block: last, row: this.heightAt(blocks.length - 1) }, -this.height);
    if (!this.pinned || this.isBefore(end, this.pinned)) return end;
    return blocks.includes(this.pinned.block) ? this.moved(this.pinned, 0) : { block: first, row: 0 };
  }

  private reachesEnd(): boolean {
    const last = this.visible().at(-1);
    return !last || !this.isBefore(last, this.moved(last, 1));
  }

  private moved(from: Place, rows: number): Place {
    const { blocks } = this.ui;
    let [index, row] = [blocks.indexOf(from.block), from.row + rows];
    while (row < 0 && index > 0) row += this.heightAt(--index);
    while (index < blocks.length - 1 && row >= this.heightAt(index)) row -= this.heightAt(index++);
    return { block: blocks[index] ?? from.block, row: Math.max(0, Math.min(row, this.heightAt(index) - 1)) };
  }

  private heightAt(index: number): number {
    const [block, next] = [this.ui.blocks[index], this.ui.blocks[index + 1]];
    const rows = block ? this.rowsOf(block).length : 0;
    const listed = block?.kind === "tool" && next?.kind === "tool";
    return rows > 0 && next && !listed ? rows + 1 : rows;
  }

  private isBefore(a: Place, b: Place): boolean {
    const { blocks } = this.ui;
    return a.block === b.block ? a.row < b.row : blocks.indexOf(a.block) < blocks.indexOf(b.block);
  }
}
