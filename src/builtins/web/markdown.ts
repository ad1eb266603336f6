import { runInNewContext } from "node:vm";
import TurndownService from "turndown";
import { addTables } from "./tables.ts";

/** The little of a DOM element that the rules use. */
interface Element {
  readonly nodeName: string;
  readonly textContent: string | null;
  readonly outerHTML: string;
  getAttribute(name: string): string | null;
  hasAttribute(name: string): boolean;
}

const CONVERSION_LIMIT_MS = 4000;
const UNSEEN = /^(script|style|noscript|template|svg|iframe|canvas|nav|select)$/i;

/** A page's text as Markdown, with absolute links, and without scripts, styles, navigation or inline pictures. */
export function toMarkdown(html: string, base: URL, limitMs = CONVERSION_LIMIT_MS): string {
  const service = converter(base);
  try {
    // Not a sandbox: it is the one way to put a time limit on code that never yields.
    return runInNewContext("convert()", { convert: () => service.turndown(html) }, { timeout: limitMs });
  } catch {
    // The page is too large or too odd to convert.
    return withoutTags(html);
  }
}

function converter(base: URL): TurndownService {
  const service = new TurndownService({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" });
  // A model reads this and nothing renders it. Escapes would only spoil names such as snake_case.
  service.escape = (text) => text;
  const rule = (name: string, fits: (node: Element) => boolean, write: (content: string, node: Element) => string) =>
    service.addRule(name, { filter: fits, replacement: write });
  const named = (name: string) => (node: Element) => node.nodeName === name;
  const absolute = (link: string | null) => {
    const url = link && !link.startsWith("#") && URL.canParse(link, base.href) ? new URL(link, base) : undefined;
    return url && /^(https?|mailto):$/.test(url.protocol) ? url.href : undefined;
  };

  addTables(service);
  rule(
    "struck",
    (node) => /^(S|DEL)$/.test(node.nodeName),
    (content) => `~~${content}~~`,
  );
  rule("title", named("TITLE"), (content) => `Title: ${content.trim()}\n\n`);
  rule("link", named("A"), (content, node) => {
    const href = absolute(node.getAttribute("href"));
    return href && content.trim() ? `[${content.trim()}](${href})` : content;
  });
  rule("picture", named("IMG"), (_, node) => {
    const [alt, src] = [node.getAttribute("alt")?.trim(), absolute(node.getAttribute("src"))];
    return alt && src ? `![${alt}](${src})` : (alt ?? "");
  });
  // Turndown fences only <pre><code>, and many sites have no <code>.
  rule("code", named("PRE"), (_, { textContent, outerHTML }) => {
    const code = textContent?.trimEnd() ?? "";
    const language = /\blang(?:uage)?-([\w+#-]+)/.exec(outerHTML.slice(0, 300))?.[1] ?? "";
    const fence = (code.match(/`{3,}/g) ?? []).reduce(
      (own, run) => (run.length < own.length ? own : `${run}\``),
      "```",
    );
    return `\n\n${fence}${language}\n${code}\n${fence}\n\n`;
  });
  rule(
    "unseen",
    (node) => UNSEEN.test(node.nodeName) || node.hasAttribute("hidden"),
    () => "",
  );
  return service;
}

function withoutTags(html: string): string {
  return html
    .replace(/<(script|style)\b[\s\S]*?(<\/\1|$)/gi, "<")
    .replace(/<\/?(p|div|li|tr|br|h\d)\b[^<>]*>/gi, "\n")
    .replace(/<[^<>]*>/g, " ")
    .replace(/\s+/g, (space) => (space.includes("\n") ? "\n" : " "))
    .trim();
}
