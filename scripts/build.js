// Builds dist/: `clai.cjs` and its `bundles/` for the command, `esm/` and `types/` for those who import "clai".
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { build, transform } from "esbuild";
import { libraryPatches } from "./library-patches.js";
import { BUILD, ROOT } from "./stamps.js";

const DIST = join(ROOT, "dist");
/** Native, or with files of their own beside their code. */
const EXTERNAL = ["#native-import", "sharp", "zeromq", "@lydell/node-pty", "web-tree-sitter", "unpdf"];
/** Folders of src that are exported as `clai/NAME`. */
const LIBRARIES = Object.keys(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).exports).flatMap(
  (name) => /^\.\/(\w+)$/.exec(name)?.[1] ?? [],
);

/** @param {import("esbuild").BuildOptions} options */
async function split(options) {
  const { outputFiles, metafile } = await build({
    ...options,
    absWorkingDir: ROOT,
    outdir: DIST,
    // Each import() in the source becomes a bundle of its own.
    splitting: true,
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    write: false,
    metafile: true,
    logLevel: "warning",
  });
  return outputFiles.map(({ path, text }) => {
    const entry = metafile.outputs[relative(ROOT, path)]?.entryPoint ?? "";
    return { name: basename(path), text, commonJs: metafile.inputs[entry]?.format === "cjs" };
  });
}

async function buildCommand() {
  const id = createHash("sha256");
  mkdirSync(join(DIST, "bundles"), { recursive: true });
  const bundles = (await split({ entryPoints: ["src/cli.ts"], external: EXTERNAL, plugins: [libraryPatches()] })).map(
    async ({ name, text, commonJs }) => {
      // esbuild splits only ES modules, and only scripts can be loaded from a code cache.
      const { code } = await transform(text, {
        format: "cjs",
        target: "node20",
        minifyWhitespace: true,
        minifySyntax: true,
        legalComments: "eof",
        supported: { "dynamic-import": false },
        define: { "import.meta.url": "__url" },
      });
      // The launcher reads bundles as Latin-1, which is quickest. esbuild leaves other characters only in regexes and comments.
      const ascii = code.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
      // esbuild gives a CommonJS package's bundle only `default`. Node would give its named exports too.
      const named = commonJs
        ? "{ const all = module.exports.default; module.exports = { ...all, default: all, __esModule: true }; }"
        : "";
      return { name, script: `(function(module,require,__url){"use strict";${ascii}\n${named}})` };
    },
  );
  for (const { name, script } of await Promise.all(bundles)) {
    writeFileSync(join(DIST, "bundles", name), script);
    id.update(script);
  }
  const outfile = join(DIST, "clai.cjs");
  await build({
    entryPoints: [join(ROOT, "src/launcher.ts")],
    outfile,
    format: "cjs",
    platform: "node",
    banner: { js: "#!/usr/bin/env node" },
    define: { BUILD_ID: JSON.stringify(id.digest("hex").slice(0, 16)) },
  });
  chmodSync(outfile, 0o755);
}

async function buildLibrary() {
  mkdirSync(join(DIST, "esm"), { recursive: true });
  const entryPoints = Object.fromEntries([
    ["index", "src/index.ts"],
    ...LIBRARIES.map((name) => [name, `src/${name}/index.ts`]),
  ]);
  for (const { name, text } of await split({ entryPoints, packages: "external", external: EXTERNAL }))
    writeFileSync(join(DIST, "esm", name), text);
  execFileSync(join(ROOT, "node_modules/.bin/tsc"), ["-p", "tsconfig.types.json"], {
    cwd: ROOT,
    stdio: ["ignore", 2, 2],
  });
}

/** The grammar's package is 20 MB, of which clai needs this one file. */
function copyBashGrammar() {
  mkdirSync(join(DIST, "assets"), { recursive: true });
  for (const [from, to] of Object.entries({ "tree-sitter-bash.wasm": "bash.wasm", LICENSE: "bash.LICENSE" })) {
    copyFileSync(join(ROOT, "node_modules/tree-sitter-bash", from), join(DIST, "assets", to));
  }
}

const stamp = BUILD.current();
rmSync(DIST, { recursive: true, force: true });
await Promise.all([buildCommand(), buildLibrary()]);
copyBashGrammar();
writeFileSync(BUILD.file, stamp);
