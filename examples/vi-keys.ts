// vi keys for the editor: esc for normal mode; h l 0 $ w b to move, x and D to delete, i a I A to insert.
import { type PluginHost, z } from "clai";

type Motion = (text: string, at: number) => number;

const lineStart: Motion = (text, at) => text.slice(0, at).lastIndexOf("\n") + 1;
const lineEnd: Motion = (text, at) => at + text.slice(at).search(/\n|$/);
const right: Motion = (text, at) => at + (/^[^\n]/u.exec(text.slice(at))?.[0].length ?? 0);

const MOTIONS: Record<string, Motion> = {
  h: (text, at) => at - (/[^\n]$/u.exec(text.slice(0, at))?.[0].length ?? 0),
  l: right,
  0: lineStart,
  $: lineEnd,
  w: (text, at) => at + (/^\S*\s*/.exec(text.slice(at))?.[0].length ?? 0),
  b: (text, at) => text.slice(0, at).search(/\S*\s*$/),
};
const DELETIONS: Record<string, Motion> = { x: right, D: lineEnd };
const INSERTIONS: Record<string, Motion> = { i: (_text, at) => at, a: right, I: lineStart, A: lineEnd };

export function activate(host: PluginHost): void {
  const normal = host.state("normal", "process", z.boolean().default(false));
  const { draft } = host.ui;

  host.ui.chip((theme) => (normal.get() ? theme.accent("NORMAL") : undefined));
  host.ui.intercept(({ name, text: typed }) => {
    if (name === "enter") normal.set(false);
    if (!normal.get()) {
      if (name === "escape") normal.set(true);
      return name === "escape";
    }
    // Keys that type nothing keep their meaning, so a second esc still cancels the turn.
    if (typed === undefined) return false;
    const { text, cursor } = draft;
    const move = MOTIONS[typed] ?? INSERTIONS[typed];
    const deletion = DELETIONS[typed];
    if (move) draft.set(text, move(text, cursor));
    if (deletion) draft.set(text.slice(0, cursor) + text.slice(deletion(text, cursor)), cursor);
    if (typed in INSERTIONS) normal.set(false);
    return true;
  });
}
