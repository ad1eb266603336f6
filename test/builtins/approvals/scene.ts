import { type Effect, type PluginHost, tool, z } from "clai";
import type { TestOptions, TestShell } from "clai/testing";
import { call, results, shell } from "../../support/index.js";

/** Tools that do nothing but claim effects. */
const claims = {
  activate(host: PluginHost) {
    const common = {
      description: "Claim.",
      input: z.object({ effects: z.array(z.any()).optional() }),
      execute: () => "ran",
    };
    const effects = (input: { effects?: Effect[] }) => input.effects ?? [];
    host.add({
      tools: [
        tool({ ...common, name: "act", effects }),
        tool({ ...common, name: "look", effects, readOnly: true }),
        tool({ ...common, name: "mcp__db__query" }),
      ],
    });
  },
};

interface Scene extends TestOptions {
  readonly mode?: string;
  readonly allow?: string[];
  readonly deny?: string[];
}

export function gated({ mode = "ask", allow = [], deny = [], ...options }: Scene = {}): Promise<TestShell> {
  const settings = { "approvals.mode": mode, "approvals.allow": allow, "approvals.deny": deny };
  return shell({ builtIns: ["coder", "approvals"], plugins: { claims }, settings, ...options });
}

/** Runs a turn with one call, and returns what the model was told of it. */
export async function attempt(clai: TestShell, name: string, input: object = {}): Promise<string> {
  clai.replies.push(call(name, input), "Done.");
  await clai.send("go");
  return results(clai).at(-1);
}

/** The commands of a list, by what the gate makes of each. */
export async function verdicts({ host }: TestShell, commands: readonly string[]): Promise<Record<string, string[]>> {
  const sorted: Record<string, string[]> = {};
  for (const command of commands) {
    const verdict = await host.gate.check({ kind: "exec", command });
    sorted[verdict] = [...(sorted[verdict] ?? []), command];
  }
  return sorted;
}
