import { basename } from "node:path";
import { isInside, type PluginHost, plainText, topics, truncate } from "clai";
import { readGitHead } from "clai/unstable";

/** Chips are drawn every frame, and anyone may switch the branch at any time. */
const FRESH_MS = 500;
const WIDEST = 24;

/** The folder and the branch, in the status row. */
export function showPlace(host: PluginHost): void {
  const { roots, paths } = host;
  const whole = isInside(roots.cwd, paths.home) ? roots.cwd.replace(paths.home, "~") : roots.cwd;
  const folder = truncate(plainText(whole.length > WIDEST ? basename(whole) : whole), WIDEST);
  let known = { at: -Infinity, branch: "" };
  const branch = () => {
    const now = performance.now();
    if (now - known.at > FRESH_MS) known = { at: now, branch: plainText(readGitHead(roots.project)?.name ?? "") };
    return known.branch;
  };
  // The status row shows a plugin's later chips first.
  host.ui.chip((theme) => theme.muted(truncate(branch(), WIDEST)), { priority: 45 });
  host.ui.chip((theme) => theme.muted(folder), { priority: 40 });
  host.provide(topics.statusLines, { label: "branch", text: branch });
  host.on(topics.toolCalls, ({ status }) => {
    if (status !== "running") known.at = -Infinity;
  });
}
