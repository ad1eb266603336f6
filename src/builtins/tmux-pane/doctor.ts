import type { Finding, PluginHost } from "clai";
import { ownPane, tmux } from "./tmux.ts";

const OPTIONS = [
  { name: "extended-keys", scope: "-s", purpose: "shift+enter" },
  { name: "allow-passthrough", scope: "-g", purpose: "pictures" },
];

export async function checkTmux(host: PluginHost): Promise<Finding[]> {
  const version = await tmux(host, [["-V"]]).catch(() => undefined);
  // clai works without it, so that is no problem to be fixed.
  if (!version) return [{ subject: "tmux", detail: "not installed; the pane tools, --tmux on and /pane need it" }];
  if (!ownPane(host)) return [{ subject: "tmux", detail: `${version.trim()}; clai is not inside it` }];
  const options = OPTIONS.map(async ({ name, scope, purpose }) => {
    const value = (await tmux(host, [["display-message", "-p", "-t", ownPane(host), `#{${name}}`]])).trim();
    const on = !["", "0", "off"].includes(value);
    const remedy = value ? `add to ~/.tmux.conf: set ${scope} ${name} on` : "install tmux 3.3 or later.";
    return { subject: `tmux ${name}`, detail: on ? "on" : "off", fix: on ? undefined : `For ${purpose}, ${remedy}` };
  });
  return [{ subject: "tmux", detail: version.trim() }, ...(await Promise.all(options))];
}
