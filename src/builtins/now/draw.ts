import { formatDuration, oneLine, plainText, type Theme, textWidth, truncate } from "clai";
import type { RunningCall, Snapshot } from "./snapshot.ts";

interface Section {
  readonly title: string;
  readonly rows: readonly string[];
  /** The row to keep in sight when not all fit. */
  readonly focus?: number;
}

/** The pane's rows. None is wider than `width`, and there are at most `height`. */
export function draw(snapshot: Snapshot, theme: Theme, width: number, height: number, now: number): string[] {
  const sections = sectionsOf(snapshot, theme, width, now).filter(({ rows }) => rows.length > 0);
  const needed = (most: number) => sections.reduce((sum, { rows }) => sum + 2 + Math.min(most, rows.length), -1);
  let most = height;
  while (most > 2 && needed(most) > height) most--;
  const lines = sections.flatMap(({ title, rows, focus = 0 }) => {
    if (rows.length <= most) return ["", theme.bold(title), ...rows];
    const first = Math.max(0, Math.min(focus, rows.length - most + 1));
    return [
      "",
      theme.bold(title),
      ...rows.slice(first, first + most - 1),
      theme.muted(`… ${rows.length - most + 1} more`),
    ];
  });
  return (lines.length > 0 ? lines.slice(1, height + 1) : [theme.muted("Nothing is going on.")]).map((line) =>
    truncate(line, width),
  );
}

function sectionsOf(
  { plan, calls, subagents, jobs, files }: Snapshot,
  theme: Theme,
  width: number,
  now: number,
): Section[] {
  const clean = (text: string) => oneLine(plainText(text), 300);
  const ending = (text: string, end: string) => `${truncate(text, Math.max(1, width - textWidth(end) - 1))} ${end}`;
  const callRow = ({ name, summary, since }: RunningCall, indent = "") =>
    ending(indent + clean(`${name} ${summary}`), theme.muted(formatDuration(Math.floor((now - since) / 1000) * 1000)));
  const marks = { done: theme.success("✓"), in_progress: theme.accent("▸"), pending: theme.muted("○") };
  const agents = subagents.filter(({ running }) => running);
  const ofAgent = (call: RunningCall) => agents.some(({ id }) => id === call.id || id === call.parentId);
  return [
    {
      title: `Plan ${plan.filter(({ status }) => status === "done").length}/${plan.length}`,
      rows: plan.map(({ text, status }) => `${marks[status]} ${clean(text)}`),
      focus: plan.findIndex(({ status }) => status !== "done"),
    },
    { title: "Running", rows: calls.filter((call) => !ofAgent(call)).map((call) => callRow(call)) },
    {
      title: "Sub-agents",
      rows: agents.flatMap(({ id, task }) => [
        clean(task),
        ...calls.filter(({ parentId }) => parentId === id).map((call) => callRow(call, "  ")),
      ]),
    },
    { title: "Jobs", rows: jobs.filter(({ running }) => running).map(({ id, command }) => clean(`${id} ${command}`)) },
    {
      title: "Changed files",
      rows: files.map(({ path, added, removed }) => {
        const counts = `${theme.added(`+${added}`)} ${theme.removed(`-${removed}`)}`;
        // The end of a path says the most.
        const [name, room] = [[...clean(path)], Math.max(2, width - textWidth(counts) - 1)];
        return ending((name.length > room ? ["…", ...name.slice(1 - room)] : name).join(""), counts);
      }),
    },
  ];
}
