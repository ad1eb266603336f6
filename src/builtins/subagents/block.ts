import {
  oneLine,
  type PluginHost,
  plainText,
  plural,
  type RunResult,
  type Theme,
  type ToolCallState,
  textWidth,
  topic,
  topics,
  truncate,
  type View,
  z,
} from "clai";

type CallLine = Pick<ToolCallState, "id" | "name" | "summary" | "status">;

interface Progress {
  readonly title: string;
  readonly calls: readonly CallLine[];
  readonly outcome?: RunResult["outcome"];
  readonly report?: string;
}

const LIVE_CALLS = 3;

export const background = topic("subagents.background", z.custom<Progress>());

/** Keeps an entry on screen for a sub-agent whose `delegate` call has returned. The result closes it. */
export function openBlock(host: PluginHost, callId: string, title: string) {
  const calls = new Map<string, CallLine>();
  const block = host.ui.open(background, { title, calls: [] }, { kind: "tool", source: title });
  const stopFollowing = host.on(topics.toolCalls, ({ id, parentId, name, summary, status }) => {
    if (parentId !== callId || calls.get(id)?.status === status) return;
    calls.set(id, { id, name, summary, status });
    block.update({ title, calls: [...calls.values()] });
  });
  return (outcome: RunResult["outcome"], report: string): void => {
    stopFollowing();
    block.update({ title, calls: [...calls.values()], outcome, report }, `${title}\n${report}`);
    block.close();
  };
}

export function drawBackground({ title, calls, outcome, report = "" }: Progress, view: View): string[] {
  const { theme, width, expanded } = view;
  const status = outcome === undefined ? "running" : outcome === "completed" ? "done" : "failed";
  const facts = ` · ${outcome ?? "in the background"} · ${plural(calls.length, "call")}`;
  const head = truncate(`${mark(status, theme)} ${plainText(title)}`, Math.max(width >> 1, width - textWidth(facts)));
  const listed = expanded ? calls : outcome ? [] : calls.slice(-LIVE_CALLS);
  const rows = [
    ...listed.map(
      (call) => `${mark(call.status, theme)} ${theme.bold(plainText(call.name))} ${plainText(call.summary)}`,
    ),
    ...(expanded ? view.markdown(report) : status === "failed" ? [oneLine(plainText(report), 300)] : []),
  ];
  return [head + theme.muted(facts), ...rows.map((row) => `  ${row}`)].map((row) =>
    expanded ? row : truncate(row, width),
  );
}

function mark(status: CallLine["status"], theme: Theme): string {
  if (status === "done") return theme.success("✓");
  return status === "failed" ? theme.error("✗") : theme.warning(status === "running" ? "◦" : "⊘");
}
