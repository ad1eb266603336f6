// How source becomes bundles, and bundles a command that starts from V8's code cache.
import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build, transform } from "esbuild";
import { transform as sucrase } from "sucrase";
import { libraryPatches } from "./library-patches.js";
import { ROOT } from "./stamps.js";

/** Native, or with files of their own beside their code. */
export const EXTERNAL = ["#native-import", "sharp", "zeromq", "@lydell/node-pty", "web-tree-sitter", "unpdf"];

/** @type {import("esbuild").BuildOptions} */
export const BUNDLING = {
  absWorkingDir: ROOT,
  // Each import() in the source becomes a bundle of its own. That of a CommonJS package has only `default`.
  splitting: true,
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  logLevel: "warning",
};

/** @param {import("esbuild").BuildOptions} options */
export async function split(options) {
  const { outputFiles } = await build({ ...options, ...BUNDLING, outdir: ROOT, write: false });
  return outputFiles.map(({ path, text }) => ({ name: basename(path), text }));
}

/**
 * Writes `clai.cjs` and its `bundles/` into a folder. The entry point is a module named `main`, with a function of that name.
 * @param {string} entryPoint
 * @param {string} folder
 */
export async function buildCommand(entryPoint, folder) {
  const id = createHash("sha256");
  mkdirSync(join(folder, "bundles"), { recursive: true });
  const bundles = (await split({ entryPoints: [entryPoint], external: EXTERNAL, plugins: [libraryPatches()] })).map(
    async ({ name, text }) => {
      // esbuild splits only ES modules, and only scripts can be loaded from a code cache. Its own CommonJS would put
      // two getters in front of every export, which are slow to make. sucrase assigns them.
      const commonJs = sucrase(text, { transforms: ["imports"], disableESTransforms: true }).code;
      const { code } = await transform(commonJs, {
        target: "node20",
        minifyWhitespace: true,
        minifySyntax: true,
        legalComments: "eof",
        define: { "import.meta.url": "__url" },
      });
      // The launcher reads bundles as Latin-1, which is quickest. esbuild leaves other characters only in regexes and comments.
      const ascii = code.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
      return { name, script: `(function(exports,require,__url){${ascii}\n})` };
    },
  );
  for (const { name, script } of await Promise.all(bundles)) {
    writeFileSync(join(folder, "bundles", name), script);
    id.update(script);
  }
  const outfile = join(folder, "clai.cjs");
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
