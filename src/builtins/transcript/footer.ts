import { type Block, oneLine, type PluginHost, plainText, type ToolCallState, textWidth, topics } from "clai";
import type { Folds } from "./folds.ts";

const LABEL_LENGTH = 26;

/** While a turn runs, one row says which key unfolds which call. */
export function showFooter(host: PluginHost, folds: Folds): void {
  let working = false;
  let asking = false;
  let keys: readonly string[] | undefined;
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
    const calls = working && !asking ? folds.numbered() : [];
    if (calls.length === 0) return [];
    keys ??= host.inspect().keys.find(({ action }) => action === "unfold_call")?.keys ?? [];
    let row = "";
    for (const [index, call] of calls.slice(0, keys.length).entries()) {
      const longer = `${row}  ${theme.info(keys[index] ?? "")} ${theme.muted(label(call))}`;
      if (row && textWidth(longer) > width) break;
      row = longer;
    }
    return row ? [row] : [];
  });
}

function label({ topic, data, source }: Block): string {
  const call = topic === topics.toolCalls.name ? (data as ToolCallState) : undefined;
  return oneLine(plainText(call ? `${call.name} ${call.summary}` : source), LABEL_LENGTH);
}
