import { type PluginHost, tool, z } from "clai";

export function activate(host: PluginHost): void {
  const settings = host.settings(z.object({ greeting: z.string().default("hello") }));

  host.add({
    instructions: "Greet people with the greet tool.",
    tools: [
      tool({
        name: "greet",
        description: "Greet someone by name.",
        input: z.object({ name: z.string() }),
        readOnly: true,
        execute: ({ name }) => `${settings.greeting} ${name}`,
      }),
    ],
  });

  host.commands.register({
    name: "hello",
    description: "Say hello",
    run: (args) => void host.ui.print(`${settings.greeting} ${args}`),
  });

  host.on("turn_start", (event) => {
    if (event.text.includes("password")) event.cancel("That looks like a secret.");
    else event.text = event.text.replaceAll("wdyt", "what do you think");
  });

  host.on("before_tool_execute", (event) => {
    if (event.tool.name === "web_fetch") event.deny("No web in this project.");
  });
}
