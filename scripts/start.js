// `npm start`: sets up, then becomes clai in the folder that npm was called from.
import { createRequire } from "node:module";
import "./setup.js";

const { INIT_CWD, npm_node_execpath: startedByNpm } = process.env;
if (INIT_CWD && startedByNpm) {
  process.chdir(INIT_CWD);
  process.env.PWD = INIT_CWD;
  // What npm adds is about this package, and would mislead an npm that the agent runs in the user's project.
  for (const name of Object.keys(process.env)) if (/^(npm_|INIT_CWD$)/.test(name)) delete process.env[name];
  const parts = (process.env.PATH ?? "").split(":");
  process.env.PATH = parts.slice(parts.findIndex((part) => part.endsWith("node-gyp-bin")) + 1).join(":");
}
const require = createRequire(import.meta.url);
process.argv[1] = require.resolve("../dist/clai.cjs");
require(process.argv[1]);
