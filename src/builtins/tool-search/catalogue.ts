import { oneLine, type Tool } from "clai";

const NAME_WEIGHT = 3;

/** The tools that a query names, or else the best `limit` for its words. Rare words and words of a name count most. */
export function rank(tools: readonly Tool[], query: string, limit: number): Tool[] {
  const typed = new Set(query.split(/[^\w-]+/));
  // In a phrase, a plain word such as "search" is a keyword even if a tool has that name.
  const named = tools.filter(({ name }) => typed.has(name) && (typed.size === 1 || /[_A-Z-]/.test(name)));
  if (named.length > 0) return named;

  const entries = tools.map((tool) => ({ tool, name: stems(tool.name), text: stems(tool.description), score: 0 }));
  for (const word of stems(query)) {
    const holders = entries.filter(({ name, text }) => name.has(word) || text.has(word));
    const rarity = Math.log(1 + entries.length / holders.length);
    for (const entry of holders) entry.score += rarity * (entry.name.has(word) ? NAME_WEIGHT : 1);
  }
  return entries
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.name.size - b.name.size)
    .slice(0, limit)
    .map(({ tool }) => tool);
}

/** The tools' names in at most `limit` characters. When they do not fit, families such as `mcp__db__*` are counted. */
export function outline(tools: readonly Tool[], limit: number): string {
  const names = tools.map(({ name }) => name);
  if (names.join(", ").length <= limit) return names.join(", ");
  const families = new Map<string, string[]>();
  for (const name of names) {
    const prefix = /^.+?__.+?__|^.+?_+/.exec(name)?.[0] ?? name;
    families.set(prefix, [...(families.get(prefix) ?? []), name]);
  }
  const counted = [...families].flatMap(([prefix, kin]) => (kin.length > 3 ? `${prefix}* (${kin.length})` : kin));
  return oneLine(counted.join(", "), limit);
}

/** Splits camelCase and snake_case, and drops the commonest English endings, so that "issues" finds `getIssue`. */
function stems(text: string): Set<string> {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase();
  const words = spaced.match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set(words.map((word) => word.replace(/(?<=...)(ies|ing|ed|es|(?<!s)s|e|y)$/, "")));
}
