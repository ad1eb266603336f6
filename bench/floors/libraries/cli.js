// The least that a program on clai's libraries must do to take part in the race. It is bundled, patched and launched
// as clai is. It has no plugins, settings, gate, checkpoints, git state, repair or retries.
import { Command } from "commander";

export async function main(argv) {
  const [url, prompt] = new Command().argument("<url>").argument("[prompt]").parse(argv, { from: "user" }).args;
  if (!prompt) return (await import("./screen.js")).converse(url);
  const { Agent } = await import("./agent.js");
  await new Agent(url, (text) => process.stdout.write(text)).turn(prompt);
  return 0;
}
