import {
  type Block,
  oneLine,
  type PluginHost,
  plainText,
  type Theme,
  type ToolCallState,
  textWidth,
  topics,
} from "clai";
import type { Folds } from "./folds.ts";

const LABEL_LENGTH = 26;

/** While a turn runs, one row says which key unfolds which call. */
export function showFooter(host: PluginHost, folds: Folds): void {
  let working = false;
  let asking = false;
  let keys: readonly string[] | undefined;
  let drawn: { closed: Block | undefined; theme: Theme; width: number; rows: string[] } | undefined;
  host.on("before_run", ({ run }) => {
    if (run.kind === "turn") [working, keys] = [true, undefined];
  });
  host.on("turn_end", () => {
    working = false;
  });
  host.on(topics.questions, ({ waiting }) => {
    asking = waiting;
  });
  host.ui.widget(({ theme, width }) => {
    if (!working || asking) return [];
    // A streaming reply draws many frames, and closes no block in any of them.
    const closed = host.ui.blocks.findLast(({ open }) => !open);
    if (drawn && drawn.closed === closed && drawn.theme === theme && drawn.width === width) return drawn.rows;
    keys ??= host.inspect().keys.find(({ action }) => action === "unfold_call")?.keys ?? [];
    let row = "";
    for (const [index, call] of folds.numbered().slice(0, keys.length).entries()) {
      const longer = `${row}  ${theme.info(keys[index] ?? "")} ${theme.muted(label(call))}`;
      if (row && textWidth(longer) > width) break;
      row = longer;
    }
    drawn = { closed, theme, width, rows: row ? [row] : [] };
    return drawn.rows;
  });
}

function label({ topic, data, source }: Block): string {
  const call = topic === topics.toolCalls.name ? (data as ToolCallState) : undefined;
  return oneLine(plainText(call ? `${call.name} ${call.summary}` : source), LABEL_LENGTH);
}
