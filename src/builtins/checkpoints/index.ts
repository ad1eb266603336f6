import { firstWord, type PluginHost, z } from "clai";
import type { Checkpoints } from "./checkpoints.ts";
import { Notices } from "./notices.ts";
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
  const notices = new Notices(host);
  let checkpoints: Checkpoints | undefined;
  const load = async () => {
    const { Checkpoints } = await import("./checkpoints.ts");
    checkpoints ??= new Checkpoints(host, timeline, notices, settings);
    return checkpoints;
  };
  /** A throw in a hook would stop the call or the turn, and no work should fail for want of a checkpoint. */
  const safely = (work: Promise<void> | undefined) => work?.catch((error) => notices.storeFailed(error));
  let inTurn = false;

  host.on("before_run", ({ run }) => {
    inTurn ||= run.kind === "turn";
  });
  host.on("before_tool_execute", async (event) => {
    const { tool, effects, run } = event;
    // Work in another copy of the project is not this one's to take back.
    if (run.roots.project !== host.roots.project) return;
    const changes = effects ? effects.some(({ kind }) => kind === "write" || kind === "exec") : !tool.readOnly;
    if (changes && (inTurn || run.kind === "subagent")) await safely(load().then((loaded) => loaded.prepare(event)));
  });
  host.on("turn_end", async () => {
    inTurn = false;
    await safely(checkpoints?.finishTurn());
  });
  // A sub-agent in the background may outlast the turn that started it.
  host.on("after_run", async ({ run }) => {
    if (run.kind === "subagent" && !inTurn) await safely(checkpoints?.finishTurn());
  });
  const caughtUp = async () => {
    const loaded = await load();
    await loaded.catchUp();
    return loaded;
  };
  let resuming: Promise<void> | undefined;
  host.on("session_start", async () => {
    const { turns, open } = timeline.get();
    if (!checkpoints && !open && !(host.ui.interactive && turns.length > 0)) return;
    resuming = safely(caughtUp().then((loaded) => loaded.publish([])));
    // What is said of a turn that was cut short belongs under the transcript, which is drawn after this hook.
    if (!open || !host.ui.interactive) await resuming;
  });
  host.on("session_end", () => resuming);
  host.render(TABLE, drawTable);
  host.diagnose(async () => (await import("./git.ts")).diagnoseGit(host));

  const commands = async () => new (await import("./commands.ts")).Commands(host, await caughtUp());
  host.commands.register({
    name: "undo",
    group: "Everyday",
    description: "Take back the last turn's file changes",
    noArguments: "/undo takes back all of the last turn. /rewind goes further back.",
    run: async () => (await commands()).undo(),
  });
  host.commands.register({
    name: "redo",
    group: "Sessions",
    description: "Reverse the last /undo or /rewind",
    noArguments: "/redo reverses all of the last /undo or /rewind.",
    run: async () => (await commands()).redo(),
  });
  host.commands.register({
    name: "rewind",
    soughtAs: ["tree", "checkpoint"],
    group: "Sessions",
    usage: "[TURN]",
    description: "Go back to before an earlier turn",
    run: async (args) => (await commands()).rewind(args.trim()),
  });
  host.commands.register({
    name: "diff",
    group: "Everyday",
    usage: "[--tree] [PATH]",
    description: "Show what this session changed, or the working tree",
    complete: () => ["--tree"],
    async run(args) {
      const [word, path] = firstWord(args);
      if (word === "--tree") return (await import("./tree-diff.ts")).showTreeDiff(host, path);
      return (await import("./diff.ts")).showDiff(host, await caughtUp(), args.trim());
    },
  });
}
