import { type Command, columns, firstWord, type Menu, oneLine, type PluginHost, UsageError } from "clai";
import type { Programs } from "./programs.ts";
import { watch } from "./watch.ts";

const NONE = "No program has been started. Ask the agent to start one.";

export function terminalsCommand(host: PluginHost, programs: Programs): Command {
  return {
    name: "terminals",
    description: "List the programs that the agent started, or watch one and type into it",
    usage: "[ID | stop ID]",
    duringTurn: true,
    complete: () => programs.entries.flatMap(([id]) => [id, `stop ${id}`]),
    async run(args) {
      const [word, id] = firstWord(args);
      if (word === "stop") {
        if (!id) throw new UsageError("Write: /terminals stop ID");
        await programs.get(id).stop();
        return host.ui.print(`Stopped ${id}.`);
      }
      if (word) return watch(host, word, programs.get(word));
      const picked = programs.entries.length > 0 ? await host.ui.menu(menu(programs)) : undefined;
      if (picked?.status === "answered") return watch(host, picked.value, programs.get(picked.value));
      if (picked?.status === "cancelled") return;
      const rows = programs.entries.map(([listed, program]) => [listed, program.state, oneLine(program.command, 70)]);
      host.ui.print(columns(rows).join("\n") || NONE);
    },
  };
}

function menu(programs: Programs): Menu<string> {
  return {
    title: "Terminals",
    items: () =>
      programs.entries.map(([id, program]) => ({
        label: `${id} ${oneLine(program.command, 50)}`,
        detail: program.state,
        value: id,
        preview: () => program.tracker.screen.split(/\n+/).slice(-12),
      })),
    actions: [{ key: "s", label: "stop", run: (id) => programs.get(id).stop() }],
  };
}
