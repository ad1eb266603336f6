import type TurndownService from "turndown";

interface Element {
  closest(selector: string): Element | null;
  querySelector(selector: string): unknown;
}

/** Rules for tables. Those of the GFM plugins take seconds for a thousand rows, and pass some tables on as HTML. */
export function addTables(service: TurndownService): void {
  const verdicts = new Map<Element | null, boolean>();
  /** A table that only lays out a page has no rows worth keeping. */
  const isLayout = (node: Element) => {
    const table = node.closest("table");
    if (!verdicts.has(table)) verdicts.set(table, Boolean(table?.querySelector("table,pre,h1,h2,h3")));
    return verdicts.get(table);
  };
  const rule = (filter: TurndownService.Filter, write: (content: string) => string) =>
    service.addRule(`${filter}`, {
      filter,
      replacement: (content, node) => (isLayout(node) ? `\n\n${content}\n\n` : write(content)),
    });

  rule(["th", "td"], (content) => ` ${content.trim().replace(/\s+/g, " ").replaceAll("|", "\\|")} |`);
  rule(["tr"], (cells) => `\n|${cells}\n`);
  rule(["thead", "tbody", "tfoot"], (rows) => rows);
  rule(["table"], (content) => {
    const divided = (head: string) => `${head}\n|${" --- |".repeat(head.split(" |").length - 1)}`;
    return `\n\n${content.trim().replace(/\n+/g, "\n").replace(/^\|.*/m, divided)}\n\n`;
  });
}
