// `search_code` on 10,000 files, timed from the call to its result, so with the freshness check and the gate.
import { testShell } from "../dist/esm/testing.js";
import { Sandbox } from "../test/support/sandbox.js";

const FILES = 10_000;
const SYLLABLES = "ba de fi go ku la me ni po ru sa te vi wo zu".split(" ");

let seed = 1;
function chance() {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return seed / 2 ** 32;
}

/** One of 3,375 words, by Zipf's law as in real code: the commonest are in nearly every passage. */
function word() {
  const rank = Math.floor((SYLLABLES.length ** 3) ** chance());
  return [1, 15, 225].map((unit) => SYLLABLES[Math.floor(rank / unit) % 15]).join("");
}

const name = () => word() + word().replace(/^./, (letter) => letter.toUpperCase());
const times = (count, make) => Array.from({ length: count }, make);
const statement = () => `  const ${name()} = ${word()}.${name()}(${word()}_${word()});\n`;
const source = () => times(8, () => `export function ${name()}() {\n${times(9, statement).join("")}}\n`).join("\n");

export async function run() {
  const box = new Sandbox();
  for (let at = 0; at < FILES; at++) box.write(`src/p${at % 25}/m${at % 500}/${name()}${at}.ts`, source());
  const clai = await testShell({ home: box.home, builtIns: ["code-search", "approvals"] });
  const timed = async (query) => {
    const started = performance.now();
    const { content, isError, outcome } = await clai.host.agent.callTool("search_code", { query });
    if (isError || outcome.startsWith("0")) throw new Error(`${query}: ${content[0].text}`);
    return performance.now() - started;
  };
  const median = async (count, query) => {
    const taken = [];
    for (let at = 0; at < count; at++) taken.push(await timed(query(at)));
    return taken.sort((a, b) => a - b)[count >> 1];
  };
  try {
    const build = await timed(word());
    const query = await median(41, () => times(3, word).join(" "));
    const edited = await median(9, (at) => box.write("src/edited.ts", `walrus${at}`) && `walrus${at}`);
    return [
      { name: "search_code, first use on 10,000 files", value: build / 1000, unit: "s", limit: 30 },
      { name: "search_code, a query on 10,000 files", value: query, unit: "ms", limit: 50 },
      { name: "search_code, straight after an edit", value: edited, unit: "ms", limit: 500 },
    ];
  } finally {
    await clai.close();
    await box.close();
  }
}
