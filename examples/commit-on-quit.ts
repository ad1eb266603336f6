// Commits changes to tracked files when you quit. A reload ends the plugin's session too, and must not commit.
import type { PluginHost } from "clai";

export function activate(host: PluginHost): void {
  host.on("session_end", async ({ reason }) => {
    if (reason !== "quit") return;
    const message = host.session.name ?? `clai session ${host.session.id}`;
    const { code, stdout, stderr } = await host.spawn("git", ["commit", "--all", "--message", message]).output();
    if (code === 0) host.ui.print(`Committed: ${message}`);
    else host.log(stdout, stderr);
  });
}
