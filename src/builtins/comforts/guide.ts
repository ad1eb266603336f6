import { type PluginHost, pad, wrap } from "clai";

/** `{action}` stands for its key. A sentence about a key or a command that is not registered is left out. */
const TOUR: Readonly<Record<string, readonly string[]>> = {
  Ask: ["Say what you want and press {send}.", "{newline} adds a line.", "{external_editor} opens your editor."],
  Attach: ["Name a file as @path, drop one on the window, or paste a picture with {paste_picture}."],
  Steer: ["During a turn {send} steers it, {queue} queues the next, and {cancel} stops it."],
  Approve: ["Answer a question with y, or with n: and a reason.", "/approve sets how much is asked."],
  Look: ["{unfold_turn} unfolds the turn's calls.", "{transcript} searches them all.", "/copy copies the reply."],
  Return: ["/undo takes back a turn's edits.", "/resume reopens a session, and /new starts one."],
  Adjust: ["/model, /plugins and /set open menus.", "/theme sets the colours.", "/help lists everything."],
};
const TITLE_WIDTH = 9;
const TEXT_WIDTH = 68;
const NAMES = /\{(\w+)\}|\/(\w+)/g;

export function showGuide(host: PluginHost): void {
  const { theme } = host.ui;
  const { keys, commands } = host.inspect();
  const spelling = (action?: string, command?: string) =>
    action
      ? keys.find((key) => key.action === action)?.keys[0]
      : commands.some(({ name }) => name === command) && `/${command}`;
  const rows = Object.entries(TOUR).flatMap(([title, sentences]) => {
    const text = sentences
      .filter((sentence) => [...sentence.matchAll(NAMES)].every(([, action, command]) => spelling(action, command)))
      .join(" ")
      .replace(NAMES, (_, action, command) => theme.accent(spelling(action, command) || ""));
    const lines = text ? wrap(text, TEXT_WIDTH) : [];
    return lines.map((line, index) => pad(index === 0 ? theme.bold(title) : "", TITLE_WIDTH) + line);
  });
  host.ui.print(rows.join("\n"));
}
