import {
  type Answer,
  anySignal,
  diffStats,
  type Effect,
  type Hooks,
  oneLine,
  type PluginHost,
  plural,
  revealControls,
  topics,
} from "clai";

type CallEvent = Hooks["before_tool_execute"];

export interface Reply {
  readonly choice: "yes" | "no" | "auto" | "always";
  readonly note?: string;
}

interface Options {
  readonly reasons: readonly string[];
  /** The rules that `A` would store. */
  readonly offer: readonly string[];
  readonly signal: AbortSignal;
  readonly remindAfterMs: number;
}

const MAX_REASONS = 6;
/** From this many rows, the start of a command may have left the screen. */
const LONG_COMMAND_ROWS = 12;

export function parseReply(line: string): Reply | undefined {
  const text = line.trim();
  if (text === "a" || text === "A") return { choice: text === "a" ? "auto" : "always" };
  const [, word, note] = /^(y|yes|n|no)\s*(?::(.*))?$/is.exec(text) ?? [];
  return word ? { choice: /^y/i.test(word) ? "yes" : "no", note: note?.trim() || undefined } : undefined;
}

export async function askUser(host: PluginHost, event: CallEvent, options: Options): Promise<Answer<Reply>> {
  const { offer, remindAfterMs } = options;
  const always = offer.length > 0 ? ["A always"] : [];
  const answer = await host.ui.ask({
    prompt: `Allow ${event.tool.name}${event.run.kind === "subagent" ? " for a sub-agent" : ""}?`,
    hint: ["y yes", "n no", ...always, "a yes, and switch to auto", "y: note", "n: reason"].join(" · "),
    instant: ["y"],
    remindAfterMs,
    signal: anySignal(event.call.signal, options.signal),
    show: () => show(host, event, options),
    reject(line) {
      const choice = parseReply(line)?.choice;
      if (choice === "always" && offer.length === 0) return "No rule can cover this call. Answer y or n.";
      return choice ? undefined : "That is no answer. Answer y or n.";
    },
  });
  if (answer.status !== "answered") return answer;
  return { status: "answered", value: parseReply(answer.value) ?? { choice: "no" } };
}

/** The call in one line. */
export function describe({ roots }: PluginHost, { tool, effects }: CallEvent): string {
  const [effect] = effects ?? [];
  if (!effect) return tool.name;
  const subject = "path" in effect ? roots.display(effect.path) : effect.kind === "exec" ? effect.command : effect.url;
  return `${tool.name} (${oneLine(revealControls(subject), 80)})`;
}

function show(host: PluginHost, { tool, input, effects }: CallEvent, { reasons, offer }: Options): void {
  const { ui } = host;
  const { theme } = ui;
  const print = (text: string) => ui.print(text, { kind: "ask" });
  if (!effects) print(`${theme.bold(`Call ${tool.name}`)}\n${revealControls(JSON.stringify(input, null, 2))}`);
  for (const effect of effects ?? []) {
    const [action, subject] = headline(host, effect);
    print(`${theme.bold(action)}${subject}`);
    if (effect.kind === "write" && effect.diff)
      ui.show(topics.diffs, { path: effect.path, diff: effect.diff }, { kind: "ask", source: effect.diff });
  }
  const remarks = [
    ...(effects ?? []).flatMap(lengthWarning).map(theme.warning),
    ...reasons.slice(0, MAX_REASONS).map((reason) => theme.warning(inline(reason))),
    ...(reasons.length > MAX_REASONS ? [theme.warning(`And ${reasons.length - MAX_REASONS} more like these.`)] : []),
    ...(offer.length > 0
      ? [theme.muted(`Answer A to always allow ${offer.map(inline).join(", ")} in this project.`)]
      : []),
  ];
  if (remarks.length > 0) print(remarks.join("\n"));
}

function headline({ roots }: PluginHost, effect: Effect): [action: string, subject: string] {
  switch (effect.kind) {
    case "read":
      return ["Read ", inline(effect.path)];
    case "write":
      return writeHeadline(effect);
    case "network":
      return ["Reach ", inline(effect.url)];
    case "exec": {
      const where = effect.via ?? (effect.cwd === roots.cwd ? undefined : effect.cwd);
      // Each line is marked, so that none can pass for a remark of clai's.
      const lines = revealControls(effect.command).split("\n");
      return [
        where ? `Run in ${inline(where)}` : "Run",
        lines.map((line, at) => `\n${at ? ">" : "$"} ${line}`).join(""),
      ];
    }
  }
}

function writeHeadline({ path, overwrites, diff = "" }: Extract<Effect, { kind: "write" }>): [string, string] {
  if (!overwrites) return [overwrites === false ? "Create " : "Write ", inline(path)];
  // With no line of context, nothing of the file is left.
  if (!/^ /m.test(diff)) return ["Overwrite ", inline(path)];
  const { removed } = diffStats(diff);
  return ["Change ", inline(path) + (removed > 0 ? ` (overwrites ${plural(removed, "line")})` : "")];
}

function lengthWarning(effect: Effect): string[] {
  if (effect.kind !== "exec") return [];
  const lines = effect.command.split("\n").length;
  if (lines + effect.command.length / 80 < LONG_COMMAND_ROWS) return [];
  return [`This is long (${plural(lines, "line")}, ${effect.command.length} characters): read it from its start.`];
}

function inline(text: string): string {
  return revealControls(text).replaceAll("\n", "␊");
}
