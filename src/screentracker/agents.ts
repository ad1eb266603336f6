import { basename } from "node:path";
import { ampBox, type BoxRemover, claiBox, codexBox, genericBox, opencodeBox, piBox } from "./boxes.ts";
import { claiIsBusy, codexIsBusy, opencodeIsBusy, piIsBusy } from "./hints.ts";
import { type Stripped, stripClaudeReports, stripCodexReports } from "./task-reports.ts";

/** All that differs from one kind of program to the next. */
export interface Agent {
  readonly type: string;
  /** Other names of its program. */
  readonly aliases?: readonly string[];
  readonly removeBox: BoxRemover;
  /** Any program at all: it may have a plain prompt or none, and may not understand a bracketed paste. */
  readonly unknown?: boolean;
  /** What each line of its echo starts with. Text that merely resembles the message is then kept. */
  readonly echoMark?: string;
  /** How many of the lines after the echo still belong to it. */
  echoTail?(after: readonly string[]): number;
  /** Lines at the top of the screen that change by themselves. */
  readonly headerLines?: number;
  /** Written right after launch. */
  readonly startupKeys?: string;
  /** Written before a paste. By default `x` and a backspace, without which Claude Code prints the paste marker. */
  readonly beforePaste?: string;
  /** Whether its input area says that it is at work, or not yet taking messages. A reply may quote anything. */
  isBusy?(lines: readonly string[]): boolean;
  /** The longest that its screen rests while it works. A shorter stability length is raised to this. */
  readonly restsMs?: number;
  stripReports?(text: string): Stripped;
}

const boxBottom =
  (left: string, right: string) =>
  ([next = ""]: readonly string[]) =>
    next.includes(left) && next.includes(right) ? 1 : 0;

export const AGENTS: readonly Agent[] = [
  { type: "aider", removeBox: genericBox },
  { type: "amazonq", aliases: ["q"], removeBox: genericBox },
  // The keys stop its opening animation.
  { type: "amp", removeBox: ampBox, startupKeys: " \b" },
  { type: "auggie", removeBox: genericBox },
  { type: "clai", removeBox: claiBox, echoMark: "▌", beforePaste: "", isBusy: claiIsBusy },
  { type: "claude", removeBox: genericBox, stripReports: stripClaudeReports },
  // All that moves while it waits for its model is a count of seconds.
  { type: "codex", removeBox: codexBox, isBusy: codexIsBusy, restsMs: 1500, stripReports: stripCodexReports },
  { type: "copilot", removeBox: genericBox, echoTail: boxBottom("╰", "╯") },
  { type: "cursor", aliases: ["cursor-agent"], removeBox: genericBox, echoTail: boxBottom("└", "┘") },
  { type: "custom", removeBox: genericBox, unknown: true },
  { type: "gemini", removeBox: genericBox, echoTail: boxBottom("╰", "╯") },
  { type: "goose", removeBox: genericBox },
  // Under the echo come the author and the time, then a spacer.
  {
    type: "opencode",
    removeBox: opencodeBox,
    isBusy: opencodeIsBusy,
    headerLines: 3,
    echoTail: (after) => (after.length >= 2 ? 2 : 0),
  },
  { type: "pi", removeBox: piBox, isBusy: piIsBusy, beforePaste: "" },
];

function find(name: string): Agent | undefined {
  return AGENTS.find(({ type, aliases }) => type === name || aliases?.includes(name));
}

/** The row for a type or an alias. Throws for an unknown one. */
export function agentOfType(name: string): Agent {
  const agent = find(name);
  if (agent) return agent;
  throw new Error(`There is no agent type "${name}". The types are: ${AGENTS.map(({ type }) => type).join(", ")}.`);
}

/** @example guessAgent("/usr/local/bin/codex").type // "codex" */
export function guessAgent(program: string): Agent {
  return find(basename(program).replace(/\.[cm]?js$/, "")) ?? agentOfType("custom");
}
