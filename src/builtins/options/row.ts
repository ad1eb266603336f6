import { anySignal, onAbort, type PluginHost, type View, wrap } from "clai";

export interface Choice {
  readonly label: string;
  readonly suffix: string;
}

const STEPS: Readonly<Record<string, number>> = { left: -1, up: -1, "shift+tab": -1, right: 1, down: 1, tab: 1 };

/** Shows the choices above the editor until one is taken. Undefined when the user backs out. */
export async function choose(
  host: PluginHost,
  choices: readonly Choice[],
  signal: AbortSignal,
): Promise<Choice | undefined> {
  const { ui } = host;
  const undos: (() => void)[] = [];
  let cursor = 0;
  const chosen = await new Promise<Choice | undefined>((settle) => {
    undos.push(
      onAbort(anySignal(signal, host.signal), () => settle(undefined)),
      ui.widget((view) => draw(choices, cursor, view)),
      ui.intercept(({ name }) => {
        const numbered = /^\d$/.test(name) ? choices[Number(name) - 1] : undefined;
        if (name === "escape") settle(undefined);
        else if (numbered || name === "enter") settle(numbered ?? choices[cursor]);
        else if (STEPS[name]) cursor = (cursor + STEPS[name] + choices.length) % choices.length;
        // Whatever else is typed goes on to the draft.
        else return false;
        return true;
      }),
    );
  });
  for (const undo of undos) undo();
  return chosen;
}

function draw(choices: readonly Choice[], cursor: number, { theme, width }: View): string[] {
  const cells = choices.map(({ label }, index) => {
    const cell = ` ${index + 1} ${label} `;
    return index === cursor ? theme.accent(theme.inverse(cell)) : cell;
  });
  return [
    ...wrap(`${theme.warning("◆")} How is that meant? ${cells.join(" ")} ${theme.muted("esc edits")}`, width),
    theme.muted(`  ${choices[cursor]?.suffix || "Add nothing."}`),
  ];
}
