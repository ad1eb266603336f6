import { type Effect, type Hooks, type PluginHost, revealControls, type Tool, topics, type Verdict, z } from "clai";

const MODES = ["read_only", "plan", "ask", "edits", "auto", "bypass", "off", "none"] as const;

export function activate(host: PluginHost): void {
  const settings = host.settings(
    z.object({ mode: z.enum(MODES).default("ask").describe("What passes without a question") }),
  );
  const mode = settings.mode === "off" ? "read_only" : settings.mode === "none" ? "bypass" : settings.mode;

  const judge = (effect: Effect | undefined, tool: Tool | undefined): Verdict => {
    if (mode === "bypass") return "allow";
    if ((mode === "read_only" || mode === "plan") && !tool?.readOnly) return "deny";
    if (effect?.insist) return "ask";
    if (mode === "auto" || effect?.kind === "read" || (!effect && tool?.readOnly)) return "allow";
    return mode === "edits" && effect?.kind === "write" ? "allow" : "ask";
  };

  host.gate.judge(judge);
  host.ui.chip((theme) => theme.info(mode));
  host.on("prepare_tools", (event) => {
    if (mode === "plan") event.tools = event.tools.filter(({ readOnly }) => readOnly);
  });
  host.on("before_tool_execute", async (event) => {
    const { tool, effects, call } = event;
    if (judge(undefined, tool) === "deny") return event.deny(`The mode is ${mode}, so ${tool.name} is refused.`);
    if ((effects ?? [undefined]).every((effect) => judge(effect, tool) === "allow")) return;
    const answer = await host.ui.confirm(`Allow ${tool.name}?`, { show: () => show(host, event), signal: call.signal });
    if (answer.status === "no_terminal") {
      const flag = effects?.every(({ kind }) => kind === "write") ? "--approve edits" : "--approve auto";
      host.emit(topics.problems, {
        level: "unanswered",
        message: `${tool.name} needs approval, and no one is there. ${flag} would allow it.`,
      });
      event.deny("This needs the user's approval, and there is no terminal to ask at.");
    } else if (answer.status !== "answered" || !answer.value) event.deny("The user refused this call.");
  });
}

function show({ ui }: PluginHost, { effects, input }: Hooks["before_tool_execute"]): void {
  if (!effects) ui.print(revealControls(JSON.stringify(input, null, 2)), { kind: "ask" });
  for (const effect of effects ?? []) {
    const subject = effect.kind === "exec" ? effect.command : effect.kind === "network" ? effect.url : effect.path;
    ui.print(revealControls(`${effect.kind} ${subject}`), { kind: "ask" });
    if (effect.kind === "write" && effect.diff)
      ui.show(topics.diffs, { path: effect.path, diff: effect.diff }, { kind: "ask", source: effect.diff });
  }
}
