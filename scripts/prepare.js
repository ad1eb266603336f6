// npm runs this after an install in a checkout, before packing, and when clai is installed from a git URL.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { BUILD, isCurrent, ROOT } from "./stamps.js";

if (!isCurrent(BUILD)) {
  // In a global install from git, npm's own inner install is global too, and leaves out the build tools.
  if (!existsSync(join(ROOT, "node_modules", "esbuild"))) {
    const flags = ["--global=false", "--prefix", ROOT, "--include=dev", "--ignore-scripts"];
    execFileSync("npm", ["ci", ...flags], { cwd: ROOT, stdio: ["ignore", 2, 2] });
  }
  await import("./build.js");
}
