// Builds dist/: `clai.cjs` and its `bundles/` for the command, `esm/` and `types/` for those who import "clai",
// and `packages/` for plugins.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { BUNDLING, buildCommand, EXTERNAL, split } from "./bundling.js";
import { carriedPackages } from "./carried-packages.js";
import { libraryPatches } from "./library-patches.js";
import { BUILD, ROOT } from "./stamps.js";

const DIST = join(ROOT, "dist");
/** Folders of src that are exported as `clai/NAME`. */
const LIBRARIES = Object.keys(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).exports).flatMap(
  (name) => /^\.\/(\w+)$/.exec(name)?.[1] ?? [],
);

/** Bundled CommonJS code still calls `require`, for Node's own modules. */
const REQUIRE_IN_ESM = {
  js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
};

async function buildLibrary() {
  mkdirSync(join(DIST, "esm"), { recursive: true });
  const entryPoints = Object.fromEntries([
    ["index", "src/index.ts"],
    ...LIBRARIES.map((name) => [name, `src/${name}/index.ts`]),
  ]);
  // It is bundled and patched as the command is, so both run the same code. Only zod is shared with the program.
  const bundles = await split({
    entryPoints,
    external: [...EXTERNAL, "zod"],
    plugins: [libraryPatches({ mustAllApply: false })],
    banner: REQUIRE_IN_ESM,
  });
  for (const { name, text } of bundles) writeFileSync(join(DIST, "esm", name), text);
  execFileSync(join(ROOT, "node_modules/.bin/tsc"), ["-p", "tsconfig.types.json"], {
    cwd: ROOT,
    stdio: ["ignore", 2, 2],
  });
}

/** Whole and unpatched, as a plugin would get them from npm. `importPackage` finds each by its name. */
function buildPackages() {
  return build({
    ...BUNDLING,
    entryPoints: carriedPackages().map((name) => ({ in: name, out: name })),
    outdir: join(DIST, "packages"),
    // These are installed, and a plugin hands their objects to the carried code.
    external: ["zod", "google-auth-library"],
    banner: REQUIRE_IN_ESM,
  });
}

/** An `approvals` that was ejected from the first release loads this file, and web-tree-sitter, from clai's install. */
function copyBashGrammar() {
  mkdirSync(join(DIST, "assets"), { recursive: true });
  for (const [from, to] of Object.entries({ "tree-sitter-bash.wasm": "bash.wasm", LICENSE: "bash.LICENSE" })) {
    copyFileSync(join(ROOT, "node_modules/tree-sitter-bash", from), join(DIST, "assets", to));
  }
}

const stamp = BUILD.current();
rmSync(DIST, { recursive: true, force: true });
await Promise.all([buildCommand("src/main.ts", DIST), buildLibrary(), buildPackages()]);
copyBashGrammar();
writeFileSync(BUILD.file, stamp);
