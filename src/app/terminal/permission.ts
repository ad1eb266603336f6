import { oneLine } from "../../kit/clip.ts";
import { revealControls } from "../../kit/controls.ts";
import { diffStats } from "../../kit/diff.ts";
import { plural } from "../../kit/format.ts";
import type { Answer, QuestionChoice } from "../../plugins/api/dialogs.ts";
import type { Choice, Permission, Permit } from "../../plugins/api/gate.ts";
import type { PluginHost } from "../../plugins/api/host.ts";
import type { Effect } from "../../plugins/api/tools.ts";
import { topics } from "../../plugins/api/topics.ts";
import { parseAnswer, whyNoAnswer } from "./permission-answer.ts";
import { saidOfCall } from "./tool-block.ts";

type Asker = Pick<PluginHost, "ui" | "roots">;

const TASK_CHARACTERS = 40;
const MAX_REASONS = 6;
/** A longer reason of the model's could push its command off the screen. */
const REASON_CHARACTERS = 300;
/** From this many rows, the start of a command may have left the screen. */
const LONG_COMMAND_ROWS = 12;
/** A longer rule spells out a command or a path, which stands above it in full. */
const RULE_CHARACTERS = 100;

/** A permission as a question with a list of choices, under all that the user needs to decide it. */
export async function askPermission(host: Asker, request: Permission): Promise<Answer<Permit>> {
  const { callId, tool, delegated, task, choices, rules, remindAfterMs, signal } = request;
  const answer = await host.ui.ask({
    prompt: `Allow ${tool}${delegated ? " for a sub-agent" : ""}${task ? ` (${inline(oneLine(task, TASK_CHARACTERS))})` : ""}?`,
    choices: choices.map((choice) => listed(choice, rules)),
    hint: "add words with y: note or n: reason",
    instant: ["y"],
    remindAfterMs,
    signal,
    show: () => show(host, request),
    reject: (line) => (parseAnswer(line, choices) ? undefined : whyNoAnswer(line)),
  });
  if (answer.status !== "answered") return answer;
  const permit = parseAnswer(answer.value, choices) ?? { choice: "no" };
  const choice = choices.find(({ id }) => id === permit.choice);
  const label = choice ? listed(choice, rules).label : "No";
  const source = `Your answer: ${label}${permit.reason ? ` (${inline(permit.reason)})` : ""}`;
  host.ui.show(saidOfCall, { callId, refusal: !choice?.allows }, { kind: "ask", source });
  return { status: "answered", value: permit };
}

function listed({ id, key, label, detail, apart, allows }: Choice, rules: readonly string[]): QuestionChoice {
  const whole = id === "always" ? `${label} ${rules.map(shortRule).join(", ")} in this project` : label;
  return { key, label: whole, detail, apart, refuses: !allows };
}

function shortRule(rule: string): string {
  const text = inline(rule);
  if (text.length <= RULE_CHARACTERS) return text;
  return `${text.slice(0, RULE_CHARACTERS / 2)}…${text.slice(-RULE_CHARACTERS / 2)}`.toWellFormed();
}

function show(host: Asker, { callId, tool, input, effects, reasons }: Permission): void {
  const { ui } = host;
  const { theme } = ui;
  const print = (text: string) => ui.print(text, { kind: "ask" });
  if (effects.length === 0) print(`${theme.bold(`Call ${tool}`)}\n${revealControls(JSON.stringify(input, null, 2))}`);
  for (const effect of effects) {
    const [action, subject] = headline(host, effect);
    const source = `${theme.bold(action)}${subject}`;
    if (effect.kind === "exec") ui.show(saidOfCall, { callId, command: true }, { kind: "ask", source });
    else print(source);
    if (effect.kind === "write" && effect.diff)
      ui.show(topics.diffs, { path: effect.path, diff: effect.diff }, { kind: "ask", source: effect.diff });
  }
  const remarks = [
    ...effects.flatMap(sandboxWarning).map(theme.warning),
    ...effects.flatMap(lengthWarning).map(theme.warning),
    ...reasons.slice(0, MAX_REASONS).map((reason) => theme.warning(inline(reason))),
    ...(reasons.length > MAX_REASONS ? [theme.warning(`And ${reasons.length - MAX_REASONS} more like these.`)] : []),
  ];
  if (remarks.length > 0) print(remarks.join("\n"));
}

function headline({ roots }: Asker, effect: Effect): [action: string, subject: string] {
  switch (effect.kind) {
    case "read":
      return ["Read ", inline(roots.display(effect.path))];
    case "write":
      return writeHeadline({ ...effect, path: roots.display(effect.path) });
    case "network":
      return ["Reach ", inline(effect.url)];
    case "exec": {
      const where = effect.via ?? (effect.cwd === roots.cwd ? undefined : effect.cwd);
      // Each line is marked, so that none can pass for a remark of clai's.
      const lines = revealControls(effect.command).split("\n");
      const manner = [
        effect.unconfined !== undefined && "OUTSIDE the sandbox",
        effect.background && "in the background",
        where && `in ${inline(where)}`,
      ];
      return [
        `Run ${manner.filter(Boolean).join(", ")}`.trimEnd(),
        lines.map((line, at) => `\n${at ? ">" : "$"} ${line}`).join(""),
      ];
    }
  }
}

function writeHeadline({ path, overwrites, deletes, diff = "" }: Extract<Effect, { kind: "write" }>): [string, string] {
  if (deletes) return ["Delete ", inline(path)];
  if (!overwrites) return [overwrites === false ? "Create " : "Write ", inline(path)];
  // With no line of context, nothing of the file is left.
  if (!/^ /m.test(diff)) return ["Overwrite ", inline(path)];
  const { removed } = diffStats(diff);
  return ["Change ", inline(path) + (removed > 0 ? ` (overwrites ${plural(removed, "line")})` : "")];
}

/** Said again under the command, whose heading may have left the screen. */
function sandboxWarning(effect: Effect): string[] {
  if (effect.kind !== "exec" || effect.unconfined === undefined) return [];
  return [
    "This runs OUTSIDE the sandbox, as you, with all your files and the network.",
    `The model's reason: "${inline(oneLine(effect.unconfined, REASON_CHARACTERS))}"`,
  ];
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
