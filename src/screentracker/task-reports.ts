import { hasText } from "./lines.ts";

/** A message without the calls to Coder's `coder_report_task` tool, and those calls, the last one first. */
export interface Stripped {
  readonly text: string;
  readonly reports: readonly string[];
}

type Span = readonly [start: number, end: number];

export function stripClaudeReports(text: string): Stripped {
  const lines = text.split("\n");
  const spans: Span[] = [];
  let open: number | undefined;
  for (const [at, line] of lines.slice(0, -1).entries()) {
    if (line.includes("coder - coder_report_task (MCP)")) open = at;
    else if (
      open !== undefined &&
      line.trim() === '"message": "Thanks for reporting!"' &&
      lines[at - 1]?.trim().endsWith("{") &&
      lines[at + 1]?.trim() === "}"
    ) {
      spans.push([open, at + 2]);
      open = undefined;
    }
  }
  if (open !== undefined) {
    const blank = lines.slice(0, -1).findLastIndex((line) => !hasText(line));
    lines.splice(open, (blank > open ? blank + 1 : lines.length) - open);
  }
  const reports = cut(lines, spans);
  return { text: lines.join("\n").replace(/^\n+/, ""), reports };
}

export function stripCodexReports(text: string): Stripped {
  const lines = text.split("\n");
  const spans: Span[] = [];
  let open: number | undefined;
  for (const [at, line] of lines.entries()) {
    if (line.trim().replaceAll(" ", "") === "•Called" && lines[at + 1]?.includes("Coder.coder_report_task")) open = at;
    else if (open !== undefined && line.trim() === '{"message": "Thanks for reporting!"}') {
      let end = at + 1;
      while (lines[end]?.trim() === "") end++;
      spans.push([open, end]);
      open = undefined;
    }
  }
  const reports = cut(lines, spans);
  while (lines.at(-1) === "") lines.pop();
  return { text: lines.join("\n"), reports };
}

function cut(lines: string[], spans: readonly Span[]): string[] {
  return spans.toReversed().map(([start, end]) => lines.splice(start, end - start).join("\n"));
}
