import { type Command, type PluginHost, type Tool, topics, UsageError, z } from "clai";
import { commandReaders, ruleJudges } from "clai/unstable";
import { Boxing } from "./boxing.ts";
import { Briefing } from "./briefing.ts";
import type { Gate } from "./gate.ts";
import { MODE_NAMES, MODES, Modes, modeNamed } from "./modes.ts";
import { offerPlans } from "./plans.ts";
import { RULE_FORM, RULE_HELP } from "./rule-form.ts";

export function activate(host: PluginHost): void {
  const rules = z.array(z.string().regex(RULE_FORM, RULE_HELP)).default([]);
  const settings = host.settings(
    z.object({
      mode: z.enum(MODE_NAMES).default("ask").describe("What passes without a question").meta({ common: true }),
      allow: rules.describe("Rules for what passes without a question, such as exec(npm test *)"),
      ask: rules.describe("Rules for what needs approval in any mode, such as exec(git push *)"),
      deny: rules.describe("Rules for what is refused, such as read(**/.env*)"),
      remind_s: z.number().positive().max(86_400).default(120).describe("Seconds until a question shows itself again"),
    }),
  );
  const boxing = new Boxing(host);
  const modes: Modes = new Modes(host, modeNamed(settings.mode), new Briefing(host, () => modes.current), boxing);
  let loading: Promise<Gate> | undefined;
  const gate = () => (loading ??= import("./gate.ts").then(({ Gate }) => new Gate(host, modes, boxing, settings)));

  host.gate.judge(async (effect, tool, run) => (await (await gate()).decide({ tool, run, effects: [effect] })).verdict);
  host.on("before_tool_execute", async (event) => {
    if (modes.current !== "bypass") await (await gate()).admit(event);
  });
  host.on("prepare_tools", async (event) => {
    if (modes.current !== "plan") return;
    // The read-only box is what lets a tool that runs commands stay.
    const canLook = event.tools.some(({ confinable }) => confinable) && (await modes.hasSandbox());
    const stays = ({ readOnly, confinable, replace }: Tool) => readOnly || (canLook && confinable && !replace);
    event.withhold((tool) => !stays(tool), "Plan mode is on, so make a plan first.");
  });
  offerPlans(host, modes);
  host.emit(commandReaders, {
    onlyReads: async (command, cwd) => (await import("./command-policy.ts")).onlyReads(host, command, cwd),
  });
  host.provide(ruleJudges, {
    allows: async (call, extra) => (await (await gate()).decide(call, modes.current, extra)).verdict === "allow",
  });

  host.ui.chip((theme) => theme[MODES[modes.shown].color](modes.shown), { priority: 90 });
  host.provide(topics.statusLines, {
    label: "mode",
    atStart: true,
    text: () => `${modes.current}: ${MODES[modes.current].meaning}`,
  });
  host.ui.key({
    action: "cycle_approvals",
    keys: ["shift+tab"],
    description: "Cycle the approval mode: ask, edits, auto, plan",
    run: () => modes.cycle(),
  });
  host.ui.key({
    action: "tighten_approvals",
    keys: ["ctrl+g"],
    description: "Make the approval mode one step stricter",
    run: () => modes.tighten(),
  });
  host.commands.register({
    name: "approve",
    soughtAs: ["approvals", "sandbox"],
    group: "Everyday",
    usage: "[MODE]",
    description: "Show or set what passes without a question",
    duringTurn: true,
    complete: () => Object.entries(MODES).map(([text, { meaning }]) => ({ text, detail: meaning })),
    async run(args) {
      if (!args.trim()) return host.ui.print(modes.table());
      const name = MODE_NAMES.find((known) => known === args.trim());
      if (!name) throw new UsageError(`There is no mode "${args}". The modes are ${Object.keys(MODES).join(", ")}.`);
      await modes.command(modeNamed(name));
    },
  });
  const rulesCommand: Command = {
    name: "rules",
    group: "Set-up",
    usage: "[allow|ask|deny|remove RULE | import]",
    description: "List, add and remove approval rules",
    duringTurn: true,
    complete: async (args) => (await import("./rules-command.ts")).completeRules((await gate()).rules, args),
    run: async (args) => (await import("./rules-command.ts")).runRules(host, await gate(), args),
  };
  host.commands.register(rulesCommand);
  host.commands.register({
    ...rulesCommand,
    name: "permissions",
    standsFor: "rules",
    group: "Other names",
    description: "As /rules. /approve sets the mode",
    yields: true,
  });
}
