import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import type { PluginHost } from "clai";
import { Language, Parser } from "web-tree-sitter";
import { readScript, type Script } from "./script.ts";

/** Longer commands are asked about unread. */
const MAX_CHARACTERS = 100_000;

export async function loadParser(host: PluginHost): Promise<(command: string) => Script> {
  await Parser.init();
  const parser = new Parser();
  host.defer(() => parser.delete());
  parser.setLanguage(await Language.load(readFileSync(join(host.paths.install, "dist/assets/bash.wasm"))));
  return (command) => {
    const tree = command.length <= MAX_CHARACTERS && unoptimised(() => parser.parse(command));
    if (!tree) return { commands: [], redirects: [], unreadable: "a command this long" };
    try {
      return readScript(tree.rootNode, command);
    } finally {
      tree.delete();
    }
  };
}

/**
 * Left to itself, V8 spends about a second optimising the grammar's lexer after the first parse, and exit waits for it.
 * The filter names no function, so none is optimised. It is put back at once: code caches hold for one set of flags.
 */
function unoptimised<Result>(work: () => Result): Result {
  setFlagsFromString("--wasm-tier-up-filter=1000000");
  try {
    return work();
  } finally {
    setFlagsFromString("--wasm-tier-up-filter=-1");
  }
}
