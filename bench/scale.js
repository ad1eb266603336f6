// Ten times the size. Each ratio is the large case over the small one, so linear work gives about 10 or less.
import { setTimeout as sleep } from "node:timers/promises";
import { Subject } from "./subjects.js";
import { launch, markdown, median, settled, steps, stream } from "./workloads.js";

const REPLIES = {
  "a 2 MB reply": (share) => markdown(2e6 * share),
  "one 2 MB code fence": (share) =>
    `\`\`\`ts\n${"const total = items.reduce((a, b) => a + b, 0); // sum\n".repeat(36_400 * share)}\`\`\``,
  "one 1 MB line with no spaces": (share) => "x".repeat(1e6 * share),
};

export async function run() {
  const [clai, floor] = await Promise.all(["clai", "libraries"].map(Subject.create));
  const rows = [];
  const add = (name, value, unit, limit) => rows.push({ name, value, unit, limit });
  try {
    await launch(clai);
    for (const [name, make] of Object.entries(REPLIES)) {
      const small = await stream(clai, make(0.1), { chunk: 20 }, { typing: true });
      const large = await stream(clai, make(1), { chunk: 20 }, { typing: true });
      add(name, large.time, "ms");
      add("  over a tenth of it", large.time / small.time, "×", 11);
      add("  key echo meanwhile, median", median(large.during), "ms");
      add("  the slowest", Math.max(...large.during), "ms", 50);
      add("  memory afterwards", large.memory, "MB");
    }

    const { times, memory } = await steps(clai, 600);
    // Apart, since the keys would add to the steps' times.
    const { during } = await steps(clai, 600, { typing: true });
    // The floor does nothing with the history but send it, so its growth is what the bytes cost.
    const least = (await steps(floor, 600)).times;
    const addSteps = (name, part) =>
      rows.push({ name, value: median(part(times)), unit: "ms", floors: { libraries: median(part(least)) } });
    addSteps("600 steps: one of the first 60", (all) => all.slice(0, 60));
    addSteps("  one of the last 60", (all) => all.slice(-60));
    add("  key echo meanwhile, median", median(during), "ms");
    add("  the slowest", Math.max(...during), "ms", 50);
    add("  memory afterwards", memory, "MB");

    const idleCpu = await settled(clai, async (program) => {
      // V8 shrinks its heap once, some 15 seconds after the last work.
      await sleep(25_000);
      const before = program.cpuMs();
      await sleep(10_000);
      return program.cpuMs() - before;
    });
    add("CPU in ten idle seconds", idleCpu, "ms", 10);

    const launches = async () => {
      const found = [];
      for (let round = 0; round < 6; round++) found.push(await launch(clai));
      return (field) => median(found.slice(1).map((sample) => sample[field]));
    };
    const without = await launches();
    const source = (index) => `import { tool, z } from "clai";
      export const activate = (host) => host.add({ tools: [tool({ name: "tool_${index}", description: "A tool.", input: z.object({ text: z.string() }), execute: ({ text }) => text })] });`;
    for (let index = 0; index < 50; index++)
      clai.box.write(`${clai.box.config}/plugins/plugin-${index}.ts`, source(index));
    const withPlugins = await launches();
    add("50 drop-in plugins: first key", withPlugins("firstKey"), "ms");
    add("  first request, for each plugin", (withPlugins("firstRequest") - without("firstRequest")) / 50, "ms");
  } finally {
    await Promise.all([clai.close(), floor.close()]);
  }
  return rows;
}
