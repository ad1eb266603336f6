import { existsSync } from "node:fs";
import { firstWord, type PluginHost, topics, UsageError } from "clai";
import { agentLibraries } from "clai/unstable";
import { possibleFolders } from "./folders.ts";
import { Shelf } from "./shelf.ts";

const NAMES_A_TOOL = /^\/([\w-]+)(?:\s|$)/;
const A_LINE_MAY = /(?:^|\s)\/[\w-]+(?:\s|$)/;
const LOOKS_LIKE_A_COMMAND = /^\/[^\s/]+(?:\s|$)/;

export async function activate(host: PluginHost): Promise<void> {
  const folders = possibleFolders(host);
  const shelf = new Shelf(
    host,
    folders.filter(({ path }) => existsSync(path)),
  );
  host.provide(
    topics.offerSources,
    folders.flatMap(({ path, origin }) => (origin === "project" ? path : [])),
  );
  const namesTool = (line: string) => {
    const name = NAMES_A_TOOL.exec(line)?.[1];
    return name !== undefined && host.inspect().tools.some(({ tool }) => tool.name === name && tool.readOnly);
  };

  host.on("turn_start", async (event) => {
    if (A_LINE_MAY.test(event.text)) await (await import("./tool-lines.ts")).runToolLines(host, event);
  });
  // Without this, a tool's line would be an unknown command, and so would one whose file is still being read.
  host.ui.mode({
    name: "tool",
    usage: "/TOOL ARGS",
    description: "Run a read-only tool, and send its result with the prompt",
    claims: (line) => namesTool(line) || (shelf.isBehind && LOOKS_LIKE_A_COMMAND.test(line)),
    async run(text, interrupts) {
      if (namesTool(text)) return { text };
      const [word, args] = firstWord(text);
      const library = await shelf.settled();
      if (!library) throw new UsageError(`There is no command ${word}. /help lists them.`);
      return library.commands.run(word.slice(1), args, interrupts);
    },
  });

  host.provided(topics.promptFiles, () => shelf.refresh());
  host.provide(agentLibraries, { list: async () => (await shelf.settled())?.agents() ?? [] });
  host.on("session_start", () => shelf.start());
  host.on("before_run", async () => void (await shelf.settled()));
  // The project's folders are read by now, since `clai trust` lists only what was offered during `activate`.
  await shelf.refresh();
}
