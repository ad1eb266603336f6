import { type PluginHost, tool, z } from "clai";

export function activate(host: PluginHost): void {
  // Change it with /set starter.greeting hi
  const settings = host.settings(z.object({ greeting: z.string().default("Hello").describe("How to greet") }));

  host.commands.register({
    name: "starter",
    description: "Say hello",
    run: (name) => host.ui.print(`${settings.greeting}, ${name || "world"}!`),
  });

  host.add({
    tools: [
      tool({
        name: "starter_count_words",
        description: "Count the words in a text.",
        input: z.object({ text: z.string() }),
        readOnly: true,
        execute: ({ text }) => String(text.match(/\S+/g)?.length ?? 0),
      }),
    ],
  });
}
