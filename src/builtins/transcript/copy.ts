import { type Block, plainText, plural, type Ui, UsageError } from "clai";

const AGENT_KINDS = ["step", "tool", "reply"];

export function copyCommand(ui: Ui, args: string): void {
  if (args && args !== "turn") throw new UsageError("Write /copy for the last reply, or /copy turn.");
  const last = ui.blocks.findLast(({ kind }) => (args ? AGENT_KINDS.includes(kind) : kind === "reply"));
  if (!last) throw new UsageError("There is no reply to copy yet.");
  ui.print(args ? copyTurn(ui, last.turn) : copyBlocks(ui, [last], "the reply"));
}

/** A turn ends with the agent's last block: commands typed after that are no part of it. */
export function copyTurn(ui: Ui, turn: number): string {
  const blocks = ui.blocks.filter((block) => block.turn === turn);
  const end = blocks.findLastIndex(({ kind }) => AGENT_KINDS.includes(kind));
  return copyBlocks(ui, end < 0 ? blocks : blocks.slice(0, end + 1), "the turn");
}

/** Copies sources, which have no gutters or wrapping. Returns what to tell the user. */
export function copyBlocks(ui: Ui, blocks: readonly Block[], what: string): string {
  const text = blocks.map(({ source }) => plainText(source).trimEnd()).join("\n\n");
  ui.copy(text);
  return `Copied ${what}: ${plural(text.split("\n").length, "line")}.`;
}
