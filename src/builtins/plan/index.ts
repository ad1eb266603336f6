import { type PluginHost, shown, tool, topics, UsageError, userMessage, z } from "clai";
import { checklist, inWords, progress, widgetRows } from "./draw.ts";

const TOOL = "update_plan";

export function activate(host: PluginHost): void {
  const step = z.object({
    text: z.string().min(1).max(300),
    status: z.enum(["pending", "in_progress", "done"]).default("pending"),
  });
  const plan = host.state("steps", "session", z.array(step).default([]));
  const publish = () => host.emit(topics.plan, plan.get());
  const unfinished = () => plan.get().some(({ status }) => status !== "done");

  host.add({
    tools: [
      tool({
        name: TOOL,
        description:
          "Show the user a checklist for work of three or more steps. Resend all of it when a step starts or ends.",
        input: z.object({ steps: z.array(step).max(50) }),
        readOnly: true,
        summary: ({ steps }) => steps.find(({ status }) => status === "in_progress")?.text ?? "",
        execute({ steps }) {
          plan.set(steps);
          publish();
          if (steps.length === 0) return { content: "The plan is cleared.", outcome: "cleared" };
          // A finished plan leaves the widget, and stays in the transcript instead.
          const show = unfinished() ? undefined : shown(topics.plan, steps);
          return { content: `Plan updated: ${progress(steps)}.`, outcome: progress(steps), show };
        },
      }),
    ],
  });

  host.render(topics.plan, checklist);
  host.ui.widget((view) => (unfinished() ? widgetRows(plan.get(), view) : []));
  host.on("session_start", publish);
  host.on(topics.rewinds, publish);

  host.on("prepare_tools", (event) => {
    if (event.run.kind === "subagent")
      event.withhold(({ name }) => name === TOOL, "Only the main agent keeps a plan. Go on without one.");
  });

  host.on("before_model_request", (event) => {
    if (event.run.kind !== "turn" || !unfinished()) return;
    if (event.messages.findLast((sent) => sent.role === "tool" && sent.name === TOOL && !sent.isError)) return;
    // Compaction cut the call. The note goes first, where it stays the same from request to request.
    const note = userMessage(`Your plan, as you last set it with ${TOOL}:\n${inWords(plan.get())}`, "note");
    event.messages = [note, ...event.messages];
  });

  host.commands.register({
    name: "plan",
    soughtAs: ["todos"],
    usage: "[clear]",
    description: "Show or clear the checklist",
    duringTurn: true,
    complete: () => ["clear"],
    run(args) {
      const steps = plan.get();
      if (args && args !== "clear")
        throw new UsageError("Type /plan or /plan clear. For plan mode, press shift+tab or use --approve plan.");
      if (steps.length === 0)
        return host.ui.print("There is no plan. The model makes one for longer work. For plan mode, press shift+tab.");
      if (!args) return host.ui.show(topics.plan, steps, { kind: "plan", source: inWords(steps) });
      plan.set([]);
      publish();
      host.session.note("The user cleared the plan.");
      host.ui.print("The plan is cleared.");
    },
  });
}
