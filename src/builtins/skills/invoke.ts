import { type PluginHost, type Prompt, textOf } from "clai";
import type { Entry } from "./library.ts";
import { skillText } from "./skill-tool.ts";
import { words } from "./words.ts";

const PLACEHOLDER = /\$(ARGUMENTS|[1-9]\d*)/g;

/** The prompt that `/name args` stands for. Its `@path` references are left to the attachments plugin. */
export function invoke(host: PluginHost, entry: Entry, args: string): Prompt {
  if (entry.subtask) delegateNextTurn(host, entry.name);
  if (entry.kind === "commands") return { text: expand(entry.body, args) };
  // A skill's `$1` is likelier part of a script than a placeholder.
  const body = entry.body.replaceAll("$ARGUMENTS", () => args);
  return {
    text: args || `Use the ${entry.name} skill.`,
    attachments: [{ type: "text", text: skillText(entry, body) }],
  };
}

function expand(template: string, args: string): string {
  const given = words(args);
  let used = false;
  // One pass, so that a `$1` among the arguments stays as it was typed.
  const text = template.replace(PLACEHOLDER, (whole, which: string, at: number) => {
    // "$100" is a price, unless there are that many words.
    const value = which === "ARGUMENTS" ? args : (given[Number(which) - 1] ?? (which.length > 1 ? undefined : ""));
    used ||= value !== undefined;
    const isSpacedPath = template[at - 1] === "@" && which !== "ARGUMENTS" && value?.includes(" ");
    return isSpacedPath ? `"${value}"` : (value ?? whole);
  });
  return used || !args ? text : `${text}\n\n${args}`;
}

/** The sub-agent runs inside the turn, so that it gets attached files and piped data, and the turn's limits hold. */
function delegateNextTurn(host: PluginHost, name: string): void {
  const { agent, session } = host;
  const stopDelegating = host.on("before_run", async ({ run, cancel }) => {
    if (run.kind !== "turn") return;
    const prompt = session.messages.findLast((message) => message.role === "user" && message.kind === "prompt");
    const { outcome, reply, reason } = await agent.run({ task: textOf(prompt?.content ?? []), signal: run.signal });
    if (outcome !== "completed") return cancel(`/${name} did not finish. ${reason ?? ""}`.trim());
    session.note(`A sub-agent has done the task above. Do not repeat it; pass on its report:\n\n${reply}`);
  });
  const stopWaiting = host.on("turn_end", () => {
    stopDelegating();
    stopWaiting();
  });
}
