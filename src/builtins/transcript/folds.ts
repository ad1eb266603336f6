import type { Block, Ui } from "clai";

const NUMBERED = 9;
/** Whether a block hides anything hardly depends on the width, so one will do. */
const PROBE_WIDTH = 100;
/** No folded call shows this many characters, and drawing them all would keep keys waiting. */
const SURELY_FOLDED = 20_000;

/** Which blocks hide something, and which of those the user has unfolded. */
export class Folds {
  private readonly unfolded = new WeakSet<Block>();
  private readonly foldable = new WeakMap<Block, boolean>();

  constructor(private readonly ui: Ui) {}

  isUnfolded(block: Block): boolean {
    return this.unfolded.has(block);
  }

  set(block: Block, unfolded: boolean): void {
    if (unfolded) this.unfolded.add(block);
    else this.unfolded.delete(block);
  }

  /** Only its renderer knows what a block hides, so it is drawn both ways, once. */
  canFold(block: Block): boolean {
    if (block.open || block.kind === "reply" || block.kind === "step") return false;
    const isLarge = () => block.kind === "tool" && JSON.stringify(block.data ?? "").length > SURELY_FOLDED;
    const drawn = (expanded: boolean) => this.ui.draw(block, { width: PROBE_WIDTH, expanded, plain: true }).join("\n");
    const foldable = this.foldable.get(block) ?? (isLarge() || drawn(true) !== drawn(false));
    this.foldable.set(block, foldable);
    return foldable;
  }

  /** A block of an earlier turn may close late, so the last line typed says which turn is the latest. */
  latestTurn(): Block[] {
    const turn = this.ui.blocks.findLast(({ kind }) => kind === "user")?.turn ?? 0;
    return this.ui.blocks.filter((block) => block.turn >= turn);
  }

  /** The latest turn's calls that can unfold, newest first. */
  numbered(): Block[] {
    const calls: Block[] = [];
    for (const block of this.latestTurn().reverse()) {
      if (calls.length === NUMBERED) break;
      if (block.kind === "tool" && this.canFold(block)) calls.push(block);
    }
    return calls;
  }

  /** What is printed stays, so blocks are printed again below: unfolded, or folded if all were unfolded. */
  reprint(blocks: readonly Block[]): void {
    const foldable = blocks.filter((block) => this.canFold(block));
    if (foldable.length === 0) return this.ui.print("Nothing to unfold there.");
    const expanded = foldable.some((block) => !this.isUnfolded(block));
    for (const block of foldable) this.set(block, expanded);
    // Among several calls, the prompts and the narration say what each was for.
    const isContext = ({ kind, open }: Block) => !open && (kind === "user" || kind === "step");
    const upToLast = blocks.slice(0, blocks.findLastIndex((block) => this.canFold(block)) + 1);
    for (const block of upToLast) if (this.canFold(block) || isContext(block)) this.ui.reprint(block, { expanded });
  }
}
