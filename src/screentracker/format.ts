import type { Agent } from "./agents.ts";
import { findEchoEnd } from "./echo.ts";
import { withoutBlankEnds } from "./lines.ts";
import type { Stripped } from "./task-reports.ts";

/** What follows the echo of the user's message. With no echo, all of the text. */
export function removeEcho(agent: Agent, text: string, userMessage: string): string {
  const lines = text.split("\n");
  const end = findEchoEnd(lines, userMessage);
  if (end === undefined || !lines[end]?.startsWith(agent.echoMark ?? "")) return text;
  const after = lines.slice(end + 1);
  return after.slice(agent.echoTail?.(after) ?? 0).join("\n");
}

/**
 * The agent's own words in a piece of its screen: no echo, no input box, no task reports.
 * @example formatMessage(agentOfType("aider"), "> hi\n\nHello.\n\n>", "hi").text // "Hello."
 */
export function formatMessage(agent: Agent, text: string, userMessage: string): Stripped {
  const lines = removeEcho(agent, text, userMessage).split("\n");
  const message = withoutBlankEnds(agent.removeBox(lines) ?? lines).join("\n");
  return agent.stripReports?.(message) ?? { text: message, reports: [] };
}

/** Whether the agent's input box is on this screen. */
export function showsInputBox(agent: Agent, screen: string): boolean {
  return agent.removeBox(withoutBlankEnds(screen.split("\n"))) !== undefined;
}
