import type { PluginHost } from "clai";
import { tmux } from "./tmux.ts";

const STATE =
  "#{history_size} #{history_limit} #{pane_width} #{pane_height} #{alternate_on} #{pane_in_mode} #{pane_dead}";
const ATTEMPTS = 5;

/** A pane at one moment. A row ends in a line feed unless it wraps, so rows join into the lines that were printed. */
export interface Snapshot {
  /** The end of the history. */
  readonly history: readonly string[];
  readonly screen: readonly string[];
  readonly historySize: number;
  readonly historyLimit: number;
  readonly width: number;
  readonly alternate: boolean;
  readonly copyMode: boolean;
  readonly dead: boolean;
}

/** Captures the screen and up to `depth` rows above it. */
export async function capture(host: PluginHost, pane: string, depth: number): Promise<Snapshot> {
  const state = ["display-message", "-p", "-t", pane, STATE];
  const rows = ["capture-pane", "-p", "-t", pane, "-S", String(-depth)];
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    const [before = "", ...lines] = (await tmux(host, [state, rows, [...rows, "-J"], state])).slice(0, -1).split("\n");
    // Output that came between the commands would set the counts off against the rows.
    if (!lines.pop()?.endsWith(before)) continue;
    const [historySize = 0, historyLimit = 0, width = 0, height = 0, alternate, copyMode, dead] = before
      .split(" ")
      .map(Number);
    const above = Math.min(depth, historySize);
    const all = markLineEnds(lines.slice(0, above + height), lines.slice(above + height));
    return {
      history: alternate ? [] : all.slice(0, above),
      screen: all.slice(above),
      ...{ historySize, historyLimit, width },
      ...{ alternate: Boolean(alternate), copyMode: Boolean(copyMode), dead: Boolean(dead) },
    };
  }
  throw new Error(`Pane ${pane} changes too fast to be read. Try again.`);
}

/** tmux counts history in rows, but tells where they wrap only by joining them. This cuts its lines back into rows. */
function markLineEnds(rows: readonly string[], lines: readonly string[]): string[] {
  const marked: string[] = [];
  for (const line of lines) {
    let rest = line.trimEnd();
    do {
      const row = rows[marked.length] ?? rest;
      const at = rest.indexOf(row);
      const piece = at < 0 ? rest : rest.slice(0, at + row.length);
      rest = rest.slice(piece.length);
      marked.push(rest ? piece : `${piece}\n`);
    } while (rest);
  }
  return rows.map((row, index) => marked[index] ?? `${row}\n`);
}
