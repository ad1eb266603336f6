// Replaces the shell tool with one that runs the original and tells the model how long it took.
import { formatDuration, type PluginHost, tool } from "clai";

export function activate(host: PluginHost): void {
  const original = host.inspect().tools.find(({ spec }) => spec.name === "shell")?.tool;
  if (!original) throw new Error("There is no shell tool to wrap. Enable coder.");

  host.add({
    tools: [
      tool({
        ...original,
        replace: true,
        async execute(input, call) {
          const started = performance.now();
          const result = await call.original(input);
          const text = `[took ${formatDuration(performance.now() - started)}]`;
          return { ...result, content: [...result.content, { type: "text", text }] };
        },
      }),
    ],
  });
}
