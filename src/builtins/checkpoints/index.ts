import { type PluginHost, z } from "clai";
import type { Checkpoints } from "./checkpoints.ts";
import { drawTable, TABLE } from "./table.ts";
import { timelineOf } from "./timeline.ts";

export function activate(host: PluginHost): void {
  const settings = host.settings(
    z.object({
      max_file_mb: z
        .number()
        .positive()
        .default(5)
        .describe("Larger files are covered only when a file tool writes them"),
      keep_days: z.number().positive().default(30).describe("How long a turn can be taken back"),
    }),
  );
  const timeline = timelineOf(host);
  let loading: Promise<Checkpoints> | undefined;
  const load = () =>
    (loading ??= import("./checkpoints.ts").then(({ Checkpoints }) => new Checkpoints(host, timeline, settings)));
  let inTurn = false;

  host.on("before_run", ({ run }) => {
    inTurn ||= run.kind === "turn";
  });
  host.on("before_tool_execute", async (event) => {
    const { tool, effects, run } = event;
    const changes = effects ? effects.some(({ kind }) => kind === "write" || kind === "exec") : !tool.readOnly;
    if (changes && (inTurn || run.kind === "subagent")) await (await load()).recorder.prepare(event);
  });
  host.on("turn_end", async () => {
    inTurn = false;
    await (await loading)?.finishTurn();
  });
  // A sub-agent in the background may outlast the turn that started it.
  host.on("after_run", async ({ run }) => {
    if (run.kind === "subagent" && !inTurn) await (await loading)?.finishTurn();
  });
  host.on("session_start", async () => {
    if (loading || (host.ui.interactive && timeline.get().turns.length > 0)) await (await load()).publish([]);
  });
  host.render(TABLE, drawTable);
  host.diagnose(async () => (await import("./git.ts")).diagnoseGit(host));

  const commands = async () => new (await import("./commands.ts")).Commands(host, await load());
  host.commands.register({
    name: "undo",
    description: "Take back the last turn's file changes",
    run: async () => (await commands()).undo(),
  });
  host.commands.register({
    name: "redo",
    description: "Reverse the last /undo or /rewind",
    run: async () => (await commands()).redo(),
  });
  host.commands.register({
    name: "rewind",
    usage: "[TURN]",
    description: "Go back to before an earlier turn",
    run: async (args) => (await commands()).rewind(args.trim()),
  });
  host.commands.register({
    name: "diff",
    usage: "[PATH]",
    description: "Show what this session changed",
    run: async (args) => (await commands()).diff(args.trim()),
  });
}
