import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { PluginHost } from "clai";

export const BUG = "return sum - percent;";
export const FIX = "return sum * (1 - percent / 100);";

const CART = `export function total(prices, percent) {
  const sum = prices.reduce((a, b) => a + b, 0);
  ${BUG}
}
`;

const TEST = `import assert from "node:assert";
import { total } from "./cart.mjs";

assert.equal(total([30, 50], 25), 60);
console.log("1 test passed");
`;

/** Writes a small project with one bug into a temporary folder, and opens that to the file tools. */
export function createSample(host: PluginHost): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "clai-demo-")));
  writeFileSync(join(folder, "cart.mjs"), CART);
  writeFileSync(join(folder, "cart.test.mjs"), TEST);
  host.roots.add(folder);
  host.defer(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
