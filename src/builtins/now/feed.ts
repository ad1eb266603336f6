import { type PluginHost, topic, topics, type Undo, writeFileSafely } from "clai";
import type { RunningCall, Snapshot } from "./snapshot.ts";

const WRITE_EVERY_MS = 100;
const PANE_JOBS = topic("tmux-pane.jobs", topics.jobs.schema, { retained: true });

type Latest = Omit<Snapshot, "calls"> & { readonly paneJobs: Snapshot["jobs"] };

/** Keeps `file` up to date, until the undo is called. It is replaced whole, so a reader never sees half of it. */
export function feed(
  host: PluginHost,
  calls: ReadonlyMap<string, RunningCall>,
  file: string,
  written: () => void,
): Undo {
  let latest: Latest = { plan: [], subagents: [], files: [], jobs: [], paneJobs: [] };
  let timer: NodeJS.Timeout | undefined;
  let last = "";

  const write = () => {
    clearTimeout(timer);
    timer = undefined;
    const { jobs, paneJobs, ...rest } = latest;
    const snapshot: Snapshot = { ...rest, calls: [...calls.values()], jobs: [...jobs, ...paneJobs] };
    const json = JSON.stringify(snapshot);
    if (json === last) return;
    try {
      writeFileSafely(file, json, 0o600);
      last = json;
      written();
    } catch (error) {
      host.log(error);
    }
  };
  const changed = (part: Partial<Latest>) => {
    latest = { ...latest, ...part };
    timer ??= setTimeout(write, WRITE_EVERY_MS);
  };
  const undos = [
    host.on(topics.toolCalls, () => changed({})),
    host.on(topics.plan, (plan) => changed({ plan })),
    host.on(topics.subagents, (subagents) => changed({ subagents })),
    host.on(topics.changedFiles, ({ session }) => changed({ files: session })),
    host.on(topics.jobs, (jobs) => changed({ jobs })),
    host.on(PANE_JOBS, (paneJobs) => changed({ paneJobs })),
  ];
  write();
  return () => {
    clearTimeout(timer);
    for (const undo of undos) undo();
  };
}
