import { didYouMean, type PluginHost, type Theme, UsageError } from "clai";

export async function chooseTheme(host: PluginHost, given: string): Promise<void> {
  const { ui, config } = host;
  const names = Object.keys(ui.themes);
  const choices = `The themes are ${names.join(", ")}.`;
  if (given && !names.includes(given))
    throw new UsageError(`There is no theme ${given}.${didYouMean(given, names)} ${choices}`);
  const answer = given
    ? ({ status: "answered", value: given } as const)
    : await ui.menu({
        title: "Theme",
        initial: config.get("theme") as string,
        items: () =>
          Object.entries(ui.themes).map(([name, theme]) => ({
            label: name,
            value: name,
            detail: name === "auto" ? "the terminal's own colours" : undefined,
            preview: () => sample(theme),
          })),
      });
  if (answer.status === "no_terminal") ui.print(`Theme: ${config.get("theme")}. ${choices}`);
  if (answer.status !== "answered") return;
  await config.set("theme", answer.value, { save: true });
  ui.print(`Theme: ${ui.theme.accent(answer.value)}.`);
}

function sample(theme: Theme): string[] {
  const { accent, bold, comment, error, keyword, muted, name, number, removed, string, success, warning } = theme;
  return [
    `${accent("▌")} ${bold("Make it retry")}`,
    `${muted("│")} ${success("✓")} ${bold("edit_file")} retry.ts`,
    `${muted("│")}   ${removed("-const tries = 1;")}`,
    `${muted("│")}   ${theme.added("+")}${keyword("const")} tries = ${number("3")}; ${comment("// at most")}`,
    `${muted("│")}   ${theme.added("+")}${name("log")}(${string('"again"')});`,
    `${warning("◆")} A question`,
    error("× An error"),
  ];
}
