// Named presets of model, effort and tools: `clai --preset review`, or `/preset review`.
import { type PluginHost, UsageError, z } from "clai";

export const declaration = {
  flags: [{ flag: "--preset <name>", field: "start", description: "start with a preset" }],
};

export function activate(host: PluginHost): void {
  const preset = z.object({
    model: z.string().optional(),
    effort: z.string().optional(),
    tools: z.array(z.string()).optional(),
  });
  const settings = host.settings(
    z.object({
      start: z.string().optional().describe("The preset to start with"),
      all: z
        .record(z.string(), preset)
        .default({ review: { effort: "high", tools: ["read_file", "grep", "list_files"] }, full: {} })
        .describe("Presets by name"),
    }),
  );
  const active = host.state("active", "process", z.string().optional());

  const use = async (name: string) => {
    const chosen = settings.all[name];
    if (!chosen) throw new UsageError(`The presets are: ${Object.keys(settings.all).join(", ")}.`);
    if (chosen.model) await host.session.setModel(chosen.model);
    if (chosen.effort) await host.config.set("effort", chosen.effort);
    active.set(name);
  };

  host.on("session_start", async ({ reason }) => {
    if (reason === "startup" && settings.start) await use(settings.start);
  });
  host.on("prepare_tools", (event) => {
    const allowed = settings.all[active.get() ?? ""]?.tools;
    if (allowed) event.tools = event.tools.filter(({ name }) => allowed.includes(name));
  });
  host.commands.register({
    name: "preset",
    description: "Switch preset",
    complete: () => Object.keys(settings.all),
    run: use,
  });
  host.ui.chip((theme) => theme.accent(active.get() ?? ""));
}
