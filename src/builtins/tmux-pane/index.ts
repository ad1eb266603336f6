import { type PluginHost, z } from "clai";

export async function activate(host: PluginHost): Promise<void> {
  const settings = host.settings(
    z.object({
      mode: z.enum(["auto", "on", "off"]).default("auto").describe("off drops the tools, even inside tmux"),
      background_panes: z.boolean().default(false).describe("Run background commands in panes that you can watch"),
    }),
  );
  host.commands.subcommand("tmux-start", async (args) => (await import("./start.ts")).startInTmux(host, args));
  host.diagnose(async () => (await import("./doctor.ts")).checkTmux(host));

  if (settings.mode === "off" || !host.env.TMUX_PANE) return;
  (await import("./tools.ts")).addPaneTools(host);
  if (settings.background_panes) (await import("./jobs.ts")).addPaneJobs(host);
}
