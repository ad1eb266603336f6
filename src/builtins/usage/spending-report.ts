import { columns, formatCount, type PluginHost, plural, type TokenUsage, type UsageRecord } from "clai";
import { billFor, formatBill, formatDollars } from "./cost.ts";

const NOTHING = "This session has made no request yet.";
const COUNTS: readonly (keyof TokenUsage)[] = ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"];

/** `/usage`. */
export function usageReport({ session, ui }: PluginHost): string[] {
  const { usage } = session;
  if (usage.length === 0) return [NOTHING];
  const groups = new Map<string, UsageRecord[]>();
  for (const record of usage) {
    const name = `${record.model} ${record.purpose}`;
    const group = groups.get(name) ?? [];
    groups.set(name, group);
    group.push(record);
  }
  const row = (name: string, records: readonly UsageRecord[]) => [
    name,
    String(records.length),
    ...COUNTS.map((field) => formatCount(records.reduce((total, record) => total + record[field], 0))),
    formatBill(billFor(records)),
  ];
  const [heading = "", ...rows] = columns([
    ["model and purpose", "requests", "input", "cache read", "cache write", "output", "cost"],
    ...[...groups].map(([name, records]) => row(name, records)),
    ...(groups.size > 1 ? [row("total", usage)] : []),
  ]);
  return [ui.theme.bold(heading), ...rows, ...caveats(usage)];
}

/** `/cost`. */
export function costReport({ session: { usage } }: PluginHost, limit: number | undefined): string[] {
  if (usage.length === 0) return [NOTHING];
  return [
    `Cost of this session: ${formatBill(billFor(usage))}, for ${plural(usage.length, "request")}.`,
    ...caveats(usage),
    ...(limit === undefined ? [] : [`This clai stops once it has spent ${formatDollars(limit)} (--max-cost).`]),
  ];
}

function caveats(usage: readonly UsageRecord[]): string[] {
  const unpriced = [...new Set(usage.filter(({ price }) => !price).map(({ model }) => model))];
  const estimated = usage.filter((record) => record.estimated).length;
  return [
    ...(unpriced.length > 0 ? [`The price of ${unpriced.join(", ")} is unknown.`] : []),
    ...(estimated > 0 ? [`The server gave no counts for ${plural(estimated, "request")}; those are estimates.`] : []),
  ];
}
