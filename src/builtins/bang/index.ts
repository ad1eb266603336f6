import { type PluginHost, plural, topic, type View, wrap, z } from "clai";

const outputs = topic("bang.output", z.custom<{ text: string; running: boolean }>());
const ROWS = { running: 8, finished: 200 };

export function activate(host: PluginHost): void {
  // With no terminal the prompt may come from a pipe, and is never a command.
  if (!host.ui.interactive) return;
  host.add({
    instructions: "You can ask the user to run a command by typing !COMMAND, or !!COMMAND to show you its output.",
  });
  host.render(outputs, drawOutput);
  host.ui.mode({
    name: "bang",
    usage: "!COMMAND",
    description: "Run a command yourself; !!COMMAND shows it to the model too",
    mark: "$",
    // `![` starts a Markdown picture.
    claims: (line) => /^!(?!\[)/.test(line),
    run: async (line, interrupts) => (await import("./run.ts")).runLine(host, outputs, line, interrupts),
  });
}

function drawOutput({ text, running }: { text: string; running: boolean }, view: View): string[] {
  const rows = text ? wrap(text, view.width) : [];
  if (running) return rows.slice(-ROWS.running);
  const hidden = view.expanded ? 0 : rows.length - ROWS.finished;
  if (hidden <= 0) return rows;
  return rows.toSpliced(ROWS.finished / 2, hidden, view.theme.muted(`… ${plural(hidden, "more line")}`));
}
