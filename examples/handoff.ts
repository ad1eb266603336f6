// `/handoff GOAL` starts a new session, with a summary of this one in the draft for you to edit.
import { type PluginHost, textOf, userMessage } from "clai";

export function activate(host: PluginHost): void {
  host.commands.register({
    name: "handoff",
    usage: "GOAL",
    description: "Go on in a new session, from a summary",
    async run(goal, { signal }) {
      const transcript = host.session.messages.map(({ role, content }) => `${role}: ${textOf(content).slice(0, 2000)}`);
      const summary = await host.agent.request({
        purpose: "handoff",
        system: "Summarise this conversation for someone who takes over. Keep decisions, file names and open problems.",
        messages: [userMessage(`${transcript.join("\n\n")}\n\nTheir goal: ${goal}`)],
        signal,
      });
      await host.session.startNew();
      host.ui.draft.set(`${summary}\n\n${goal}`);
    },
  });
}
