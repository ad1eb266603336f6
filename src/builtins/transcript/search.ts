import { type Block, plainText, type Theme } from "clai";

/** A literal search that ignores case, unless the text has a capital. */
export class Search {
  private readonly pattern: RegExp;

  constructor(readonly text: string) {
    this.pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), text === text.toLowerCase() ? "gi" : "g");
  }

  matches(text: string): boolean {
    return this.text !== "" && plainText(text).search(this.pattern) >= 0;
  }

  /** The nearest block whose source matches, from an index on, going round at the ends. */
  find(blocks: readonly Block[], from: number, step: 1 | -1): Block | undefined {
    for (let passed = 0; passed < blocks.length; passed++) {
      const block = blocks.at((from + passed * step) % blocks.length);
      if (block && this.matches(block.source)) return block;
    }
    return undefined;
  }

  mark(row: string, theme: Theme): string {
    return this.matches(row) ? plainText(row).replace(this.pattern, (match) => theme.inverse(match)) : row;
  }
}
