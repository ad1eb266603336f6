// `@` completion in a repository of 100,000 files, timed from the keys to the list on the screen.
import { mkdirSync, writeFileSync } from "node:fs";
import { startModelServer } from "../test/support/model-server.js";
import { Sandbox } from "../test/support/sandbox.js";

const WORDS = "user order cart search billing report session token layout stream".split(" ");
const KINDS = "controller service model view helper store router client schema worker".split(" ");
const TARGET = "packages/p42/src/billing/invoice-renderer.ts";
/** What is typed, in one burst, and the file that must then head the list. */
const QUERIES = [
  ["invr", TARGET],
  ["p7/src/cart/token-w", "packages/p7/src/cart/token-worker.ts"],
  ["p93ordlayoutsch", "packages/p93/src/order/layout-schema.ts"],
  ["p55/src/user/stream-v", "packages/p55/src/user/stream-view.ts"],
  ["packages/p12/src/report/cart-w", "packages/p12/src/report/cart-worker.ts"],
];

function fill(box) {
  for (let pack = 0; pack < 100; pack++) {
    for (const area of WORDS) {
      const folder = box.path(`packages/p${pack}/src/${area}`);
      mkdirSync(folder, { recursive: true });
      for (const word of WORDS) for (const kind of KINDS) writeFileSync(`${folder}/${word}-${kind}.ts`, "");
    }
  }
  box.write(TARGET, "");
}

export async function run() {
  const [box, server] = [new Sandbox(), await startModelServer()];
  try {
    fill(box);
    const clai = await box.shell(server.args());
    const timed = async (query, wanted) => {
      const began = performance.now();
      clai.type(`@${query}`);
      await clai.waitFor(`› ${wanted}`, { screen: true });
      const ms = performance.now() - began;
      clai.press("ctrl+u");
      await clai.waitFor((text) => !text.includes("›"), { screen: true });
      return ms;
    };
    const first = await timed("invoice", TARGET);
    const later = [];
    for (const [query, wanted] of QUERIES) later.push(await timed(query, wanted));
    return [
      { name: "@ completion in 100,000 files, first list", value: first, unit: "ms", limit: 1500 },
      { name: "@ completion in 100,000 files, slowest later list", value: Math.max(...later), unit: "ms", limit: 150 },
    ];
  } finally {
    server.close();
    await box.close();
  }
}
