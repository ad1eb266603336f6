import { oneLine, plainText, type Theme, type TopicData, type topics, truncate, type View, wrap } from "clai";

type Steps = TopicData<typeof topics.plan>;

const WIDGET_STEPS = 6;

/** @example "2/5 done" */
export function progress(steps: Steps): string {
  return `${steps.filter(({ status }) => status === "done").length}/${steps.length} done`;
}

/** For the model, copies and runs with no terminal. */
export function inWords(steps: Steps): string {
  return steps.map(({ text, status }) => `- [${status}] ${text}`).join("\n");
}

export function checklist(steps: Steps, { theme, width }: View): string[] {
  return steps.flatMap((step) => {
    const [mark, text] = painted(step, theme);
    return wrap(text, Math.max(1, width - 2)).map((row, index) => `${index === 0 ? mark : " "} ${row}`);
  });
}

/** A heading, and the steps around the one that is under way. */
export function widgetRows(steps: Steps, { theme, width }: View): string[] {
  const active = steps.findIndex(({ status }) => status === "in_progress");
  const current = active >= 0 ? active : steps.findIndex(({ status }) => status === "pending");
  const first = Math.max(0, Math.min(current - 1, steps.length - WIDGET_STEPS));
  const rest = steps.length > WIDGET_STEPS ? " · /plan shows all" : "";
  const rows = steps.slice(first, first + WIDGET_STEPS).map((step) => `  ${painted(step, theme).join(" ")}`);
  return [`${theme.accent("▸ Plan")} ${theme.muted(progress(steps) + rest)}`, ...rows].map((row) =>
    truncate(row, width),
  );
}

function painted({ text, status }: Steps[number], theme: Theme): [mark: string, text: string] {
  const line = oneLine(plainText(text), 300);
  if (status === "done") return [theme.success("✓"), theme.muted(line)];
  return status === "in_progress" ? [theme.accent("◐"), theme.bold(line)] : [theme.muted("○"), line];
}
