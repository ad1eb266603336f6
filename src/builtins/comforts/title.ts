import { basename } from "node:path";
import { type PluginHost, topics } from "clai";

/** The title says which session a window holds, and whether it works or waits for an answer. */
export function keepTitle(host: PluginHost): void {
  const state = { working: false, waiting: false };
  const show = (change: Partial<typeof state> = {}) => {
    const { working, waiting } = Object.assign(state, change);
    const mark = waiting ? "? " : working ? "… " : "";
    host.ui.title(`${mark}clai · ${host.session.name ?? basename(host.roots.cwd)}`);
  };
  host.on("session_start", () => show());
  host.on("before_run", ({ run }) => (run.kind === "turn" ? show({ working: true }) : undefined));
  host.on("turn_end", () => show({ working: false }));
  host.on(topics.questions, ({ waiting }) => show({ waiting }));
  // An empty title gives the terminal its own back.
  host.on("session_end", ({ reason }) =>
    ["quit", "disable", "reload"].includes(reason) ? host.ui.title("") : undefined,
  );
}
