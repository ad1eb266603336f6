import { Sandbox } from "../test/support/sandbox.js";
import { median } from "./workloads.js";

const RELOADS = 500;

const helper = (version) =>
  Array.from({ length: 120 }, (_, index) => `export const value${index}: number = ${version + index};`).join("\n");
const SUBJECT = `import { type PluginHost, tool, z } from "clai";
import { value0 } from "./helper.js";
export function activate(host: PluginHost): void {
  host.settings(z.object({ greeting: z.string().default("hello") }));
  host.add({ tools: [tool({ name: "value", description: "A value.", input: z.object({ text: z.string() }), execute: () => String(value0) })] });
  host.on("turn_start", () => {});
}`;
// Runs inside the built clai: edits the helper, asks for a reload, and waits until the new version has loaded.
const DRIVER = `import { writeFileSync } from "node:fs";
import { topics } from "clai";
const helper = ${helper};
export function activate(host) {
  const [times, heaps] = [[], []];
  let started;
  const next = () => {
    if (times.length === 20 || times.length === ${RELOADS + 20}) { gc(); heaps.push(process.memoryUsage().heapUsed); }
    if (heaps.length === 2) return writeFileSync("result.json", JSON.stringify({ times, heaps }));
    writeFileSync(host.paths.config + "/plugins/subject/helper.ts", helper(times.length + 1));
    started = performance.now();
    host.reload("subject");
  };
  host.commands.register({ name: "drive", description: "", run: next });
  host.on(topics.loads, ({ id, error }) => {
    if (id !== "subject" || !started || error) return;
    times.push(performance.now() - started);
    next();
  });
}`;

export async function run() {
  const plugins = "~/.config/clai/plugins";
  const box = new Sandbox({
    [`${plugins}/subject/index.ts`]: SUBJECT,
    [`${plugins}/subject/helper.ts`]: helper(0),
    [`${plugins}/driver.ts`]: DRIVER,
  });
  try {
    await box.run(["--model", "demo", "-p", "/drive"], { env: { NODE_OPTIONS: "--expose-gc" } });
    const { times, heaps } = JSON.parse(box.read("result.json"));
    return [
      { name: "reload of a two-file plugin after an edit", value: median(times), unit: "ms", limit: 20 },
      { name: `  heap growth over ${RELOADS} reloads`, value: (heaps[1] - heaps[0]) / 2 ** 20, unit: "MB", limit: 5 },
    ];
  } finally {
    await box.close();
  }
}
