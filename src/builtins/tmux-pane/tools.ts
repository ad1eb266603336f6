import { type PluginHost, tool, z } from "clai";
import type { Panes } from "./panes.ts";

const GUIDELINES = `tmux panes, which the user sees too:
- Use shell for one-shot commands, and a pane for what is interactive or should be watched.
- Do not mix tmux calls with other calls that touch the pane in one response.
- Send C-u before you type a shell command.
- For slow commands, use wait_for with a regex for the prompt.
- After a timeout, poll with tmux_read new_only.
- Ask the user before you run destructive commands.`;

const reading = {
  pane: z.union([z.string(), z.number()]).optional().describe("%id or index. Default: the pane beside clai"),
  scrollback_lines: z.number().min(0).optional().describe("Default 200"),
  pure_diff: z.boolean().optional().describe("Return +/- hunks"),
};
const readInput = z.object({
  ...reading,
  new_only: z.boolean().optional().describe("Only what is new since the last call"),
});
const sendInput = z.object({
  text: z.string().optional(),
  keys: z
    .array(z.string())
    .optional()
    .describe("tmux key names, such as C-c or Up. Sent after text, but a leading C-u first"),
  enter: z.boolean().optional().describe("Default true with text"),
  wait_for: z.string().optional().describe("Regex to await in the new output"),
  idle_ms: z.number().min(0).optional().describe("Return after this much quiet. Default 1000; off with wait_for"),
  timeout_ms: z.number().min(0).max(3_600_000).optional().describe("Default 30000"),
  ...reading,
  allow_own_pane: z.boolean().optional(),
});

export type ReadInput = z.output<typeof readInput>;
export type SendInput = z.output<typeof sendInput>;

export function addPaneTools(host: PluginHost): void {
  let loaded: Promise<Panes> | undefined;
  const panes = () => (loaded ??= import("./panes.ts").then(({ Panes }) => new Panes(host)));

  host.add({
    instructions: GUIDELINES,
    tools: [
      tool({
        name: "tmux_send",
        description: "Type into a tmux pane, wait, and return its new output.",
        input: sendInput,
        summary: ({ text, keys = [] }) => [text, ...keys].filter(Boolean).join(" ") || "Enter",
        effects: async (input) => [await (await panes()).effectOf(input)],
        execute: async (input, call) => (await panes()).send(input, call),
      }),
      tool({
        name: "tmux_read",
        description: "Read a tmux pane.",
        input: readInput,
        readOnly: true,
        summary: ({ pane }) => String(pane ?? ""),
        execute: async (input, call) => (await panes()).read(input, call),
      }),
    ],
  });
}
