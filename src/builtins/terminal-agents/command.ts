import { type Command, columns, firstWord, type Menu, oneLine, type PluginHost, UsageError } from "clai";
import type { Program, Programs } from "./programs.ts";
import { watch } from "./watch.ts";

const NONE = "No program has been started. Ask the agent to start one.";

export function terminalsCommand(host: PluginHost, programs: Programs): Command {
  return {
    name: "terminals",
    description: "List the programs that the agent started, or watch one and type into it",
    usage: "[ID | stop ID]",
    duringTurn: true,
    complete: () => programs.all.flatMap(({ id }) => [id, `stop ${id}`]),
    async run(args) {
      const [word, id] = firstWord(args);
      if (word === "stop") {
        if (!id) throw new UsageError("Write: /terminals stop ID");
        await programs.get(id).stop();
        return host.ui.print(`Stopped ${id}.`);
      }
      if (word) return watch(host, programs.get(word));
      const picked = programs.all.length > 0 ? await host.ui.menu(menu(programs)) : undefined;
      if (picked?.status === "answered") return watch(host, picked.value);
      if (picked?.status === "cancelled") return;
      const rows = programs.all.map((program) => [program.id, program.state, oneLine(program.command, 70)]);
      host.ui.print(columns(rows).join("\n") || NONE);
    },
  };
}

function menu(programs: Programs): Menu<Program> {
  return {
    title: "Terminals",
    items: () =>
      programs.all.map((program) => ({
        label: `${program.id} ${oneLine(program.command, 50)}`,
        detail: program.state,
        value: program,
        preview: () => program.tracker.screen.split(/\n+/).slice(-12),
      })),
    actions: [{ key: "s", label: "stop", run: (program) => program.stop() }],
  };
}
