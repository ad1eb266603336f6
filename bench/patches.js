// What each library patch buys: a build without it, less the ordinary build. The two take turns.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PATCHES } from "../scripts/library-patches.js";
import { CLAI, ROOT } from "../test/support/sandbox.js";
import { Subject } from "./subjects.js";
import { launch, markdown, median, stream } from "./workloads.js";

const SOURCES = ["src", "scripts", "package.json", "package-lock.json", "tsconfig.json", "tsconfig.types.json"];

/** A long reply moves by more from run to run than a patch saves, so a few rounds would show only noise. */
const ROUNDS = 21;

/** For each patch, the figure that it is there for. */
const FIRST_KEY = { label: "first key", measure: async (subject) => (await launch(subject)).firstKey };
const FIRST_REQUEST = {
  label: "first request",
  measure: async (subject) => (await launch(subject)).firstRequest,
};
const LONG_REPLY = {
  label: "a 200 KB reply",
  measure: async (subject) => (await stream(subject, markdown(200_000), { chunk: 20 })).time,
};
const FIGURES = {
  "highlight.js": LONG_REPLY,
  "pi-tui utils": FIRST_KEY,
  "provider-utils": LONG_REPLY,
  "marked-terminal": FIRST_REQUEST,
};

export async function run() {
  const copy = mkdtempSync(join(tmpdir(), "clai-patches-"));
  for (const name of SOURCES) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  const [patched, unpatched] = await Promise.all([Subject.create("clai"), Subject.create("clai")]);
  unpatched.args = unpatched.args.map((word) => (word === CLAI ? join(copy, "dist/clai.cjs") : word));
  const rows = [];
  try {
    for (const { name } of PATCHES) {
      const { label, measure } = FIGURES[name];
      execFileSync(process.execPath, ["scripts/build.js"], {
        cwd: copy,
        env: { ...process.env, CLAI_BUILD_WITHOUT_PATCH: name },
      });
      for (const subject of [patched, unpatched]) await launch(subject);
      const differences = [];
      for (let round = 0; round < ROUNDS; round++)
        differences.push((await measure(unpatched)) - (await measure(patched)));
      rows.push({ name: `${name}: ${label}`, value: median(differences), unit: "ms" });
    }
  } finally {
    await Promise.all([patched.close(), unpatched.close()]);
    rmSync(copy, { recursive: true, force: true });
  }
  return rows;
}
