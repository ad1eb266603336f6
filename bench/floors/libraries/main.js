// The least that a program on clai's libraries must do to take part in the race. It is bundled, patched and launched
// as clai is. It has no plugins, settings, gate, checkpoints, git state, repair or retries.
export async function main(argv) {
  if (argv.length === 1) return (await import("./screen.js")).converse(argv[0]);
  const { Command } = await import("commander");
  const [url, prompt] = new Command().argument("<url>").argument("<prompt>").parse(argv, { from: "user" }).args;
  const { Agent } = await import("./agent.js");
  await new Agent(url, (text) => process.stdout.write(text)).turn(prompt);
  return 0;
}
