import { type PluginHost, type Undo, UsageError, z } from "clai";
import { Folds } from "./folds.ts";
import { showFooter } from "./footer.ts";

export function activate(host: PluginHost): void {
  const { ui } = host;
  if (!ui.interactive) return;
  const folds = new Folds(ui);

  ui.key({
    action: "unfold_turn",
    keys: ["ctrl+o"],
    description: "Unfold the latest turn, or fold it again",
    run: () => folds.reprint(folds.latestTurn()),
  });
  ui.key({
    action: "unfold_all",
    keys: ["alt+o"],
    description: "Unfold every turn, or fold them again",
    run: () => folds.reprint(ui.blocks),
  });
  ui.key({
    action: "unfold_call",
    keys: Array.from({ length: 9 }, (_, index) => `alt+${index + 1}`),
    description: "Unfold one call of the latest turn, newest first",
    run: (index) => folds.reprint(folds.numbered().slice(index, index + 1)),
  });
  ui.key({
    action: "transcript",
    keys: ["ctrl+r"],
    description: "Browse, search and copy the transcript",
    async run() {
      const [{ Browser }] = await Promise.all([import("./browser.ts"), ui.loadEarlier()]);
      await host.fullScreen(({ close }) => new Browser(ui, folds, close));
    },
  });
  showFooter(host, folds);

  host.commands.register({
    name: "copy",
    group: "Everyday",
    usage: "[turn]",
    description: "Copy the last reply, or its whole turn",
    duringTurn: true,
    complete: () => ["turn"],
    run: async (args) => (await import("./copy.ts")).copyCommand(ui, args),
  });
  offerMouse(host, folds);
}

function offerMouse(host: PluginHost, folds: Folds): void {
  const { ui } = host;
  const wanted = host.state("mouse", "process", z.boolean().default(false));
  let release: Undo | undefined;
  const apply = () => {
    release?.();
    release = wanted.get()
      ? ui.mouse(({ action }, block) => {
          if (action === "press" && block && folds.canFold(block)) folds.reprint([block]);
        })
      : undefined;
  };
  apply();
  host.commands.register({
    name: "mouse",
    usage: "[on|off]",
    description: "Let a click unfold a block",
    duringTurn: true,
    complete: () => ["on", "off"],
    run(args) {
      if (!["", "on", "off"].includes(args)) throw new UsageError("Write /mouse, /mouse on or /mouse off.");
      wanted.set(args ? args === "on" : !wanted.get());
      apply();
      ui.print(
        wanted.get()
          ? "Mouse on: a click unfolds a block. Hold shift to select or scroll."
          : "Mouse off: the terminal selects and scrolls.",
      );
    },
  });
}
