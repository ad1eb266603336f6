import { type PluginHost, z } from "clai";
import { chooseEditTool, EDIT_TOOLS } from "./edit-tool.ts";
import { Files } from "./files.ts";
import { Jobs } from "./jobs.ts";
import { instructions } from "./prompt.ts";
import { readTool } from "./read.ts";
import { Ripgrep, ripgrepFinding } from "./ripgrep.ts";
import { searchTools } from "./search.ts";
import { Seen } from "./seen.ts";
import { shellTools } from "./shell.ts";
import { writeTools } from "./write.ts";

export function activate(host: PluginHost): void {
  const settings = host.settings(
    z.object({
      timeout_s: z.number().positive().max(86_400).default(120).describe("Seconds before a command is stopped"),
      edit_tool: z
        .enum(EDIT_TOOLS)
        .default("auto")
        .describe("replace is edit_file and write_file, patch is apply_patch, and auto goes by the model"),
    }),
  );
  const ripgrep = new Ripgrep(host);
  const files = new Files(host, ripgrep);
  const seen = new Seen(host);
  const jobs = new Jobs(host);

  host.add({
    instructions: ({ profile }) => instructions(host, profile),
    tools: [
      readTool(files, seen, ripgrep),
      ...writeTools({ host, files, seen }),
      ...searchTools(host, files, ripgrep),
      ...shellTools(host, jobs, settings.timeout_s),
    ],
  });
  chooseEditTool(host, settings.edit_tool);
  host.commands.register({
    name: "jobs",
    soughtAs: ["tasks", "bashes", "ps", "stop"],
    usage: "[ID | stop ID | stop all]",
    description: "List, read or stop background commands",
    duringTurn: true,
    run: (args) => jobs.command(args),
  });
  host.diagnose(async () => [await ripgrepFinding(host)]);
}
