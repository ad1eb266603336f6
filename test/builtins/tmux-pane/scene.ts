import { textOf } from "clai";
import type { TestOptions } from "clai/testing";
import { expect } from "vitest";
import { sandbox, shell, tmux } from "../../support/index.js";

// With a history file, a dying shell would write into the sandbox while it is being removed.
export const BASH = ["env", "PS1=$ ", "HISTFILE=", "bash", "--norc", "--noprofile"];
export const PROMPT = "^\\$ $";

type Scene = TestOptions & { command?: string[]; config?: string };

/** A tmux window in which `%0` stands for clai's pane and `%1` runs `command`, and a clai that believes it is in `%0`. */
export async function scene({ command = BASH, config = "", builtIns = [], ...options }: Scene = {}) {
  const box = sandbox();
  const server = tmux(box, ["cat"], { cols: 161, rows: 20, config });
  server.run("split-window", "-d", "-h", "-t", "%0", "-c", box.cwd, ...command);
  const env = { TMUX: `${server.socket},0,0`, TMUX_PANE: "%0", TMPDIR: box.home };
  const clai = await shell({
    builtIns: [...builtIns, "tmux-pane"],
    env,
    model: { contextWindow: 1_000_000 },
    ...options,
  });
  if (command === BASH) await expect.poll(() => server.text("%1")).toBe("$");
  const use = async (name: string, input: object) => textOf((await clai.host.agent.callTool(name, input)).content);
  return {
    ...{ box, server, clai, use },
    send: (input: object) => use("tmux_send", input),
    read: (input: object = {}) => use("tmux_read", input),
    /** Runs a command to the next prompt, and gives the result's lines without its status. */
    run: async (text: string, more = {}) =>
      (await use("tmux_send", { text, wait_for: PROMPT, ...more })).split("\n").slice(0, -1),
  };
}

export const numbers = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => String(from + index));
