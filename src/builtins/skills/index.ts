import type { PluginHost } from "clai";
import { findFolders } from "./folders.ts";

const NAMES_A_TOOL = /^\/([\w-]+)(?:\s|$)/;
const A_LINE_MAY = /^\/[\w-]+(?:\s|$)/m;

export async function activate(host: PluginHost): Promise<void> {
  host.on("turn_start", async (event) => {
    if (A_LINE_MAY.test(event.text)) await (await import("./tool-lines.ts")).runToolLines(host, event);
  });
  // Without this, a prompt whose first line is such a line would be an unknown command.
  host.ui.mode({
    name: "tool",
    usage: "/TOOL ARGS",
    description: "Run a read-only tool, and send its result with the prompt",
    claims(line) {
      const name = NAMES_A_TOOL.exec(line)?.[1];
      return name !== undefined && host.inspect().tools.some(({ tool }) => tool.name === name && tool.readOnly);
    },
    run: (text) => ({ text }),
  });

  const folders = findFolders(host);
  if (folders.length > 0) await (await import("./offer.ts")).offer(host, folders);
}
