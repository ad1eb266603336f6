import { createRequire } from "node:module";
import type { HLJSApi } from "highlight.js";
import type { ColorRole, Theme } from "../../../theme.ts";

const ALIASES: Readonly<Record<string, string>> = {
  ...{ js: "javascript", mjs: "javascript", cjs: "javascript", jsx: "javascript" },
  ...{ ts: "typescript", mts: "typescript", cts: "typescript", tsx: "typescript" },
  ...{ py: "python", rb: "ruby", rs: "rust", kt: "kotlin", cs: "csharp", hs: "haskell", ex: "elixir", pl: "perl" },
  ...{ sh: "bash", zsh: "bash", shell: "bash", console: "shell", ps1: "powershell", golang: "go", patch: "diff" },
  ...{ h: "c", cc: "cpp", hpp: "cpp", "c++": "cpp", html: "xml", svg: "xml", vue: "xml" },
  ...{ yml: "yaml", toml: "ini", jsonc: "json", md: "markdown", mk: "makefile", proto: "protobuf" },
};
const ROLES: Readonly<Record<string, ColorRole>> = {
  ...{
    keyword: "keyword",
    name: "keyword",
    "selector-tag": "keyword",
    literal: "number",
    number: "number",
    symbol: "number",
  },
  ...{ string: "string", regexp: "string", comment: "comment", doctag: "comment", meta: "muted", section: "heading" },
  ...{ title: "name", attr: "name", attribute: "name", type: "type", built_in: "type", variable: "type" },
  ...{ addition: "added", deletion: "removed" },
};
const ENTITIES: Readonly<Record<string, string>> = {
  "&amp;": "&",
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&#x27;": "'",
};
const MAX_LINE = 1000;
/** How much of an open comment or string is read again for each new line. */
const MAX_CARRIED = 2000;

/** Colours code one line at a time. highlight.js and each grammar load on first use. */
export class Highlighter {
  private readonly require = createRequire(import.meta.url);
  private readonly known = new Map<string, boolean>();
  private core: HLJSApi | undefined;

  /** A function to give each line of one piece of code in turn. With `peek`, the line is not taken as final. */
  lines(wanted: string, theme: Theme): (line: string, peek?: boolean) => string {
    const name = wanted.toLowerCase().split(/[./]/).at(-1) ?? "";
    const language = ALIASES[name] ?? name;
    const core = theme.depth > 0 ? this.load(language) : undefined;
    // The lines since the grammar was last at its top level.
    let carried: string[] = [];
    return (line, peek) => {
      if (!core || line.length > MAX_LINE) return line;
      const code = [...carried, line].join("\n");
      const result = core.highlight(`${code}\n`, { language, ignoreIllegals: true });
      const open = Object(result._top).parent !== undefined;
      if (!peek) carried = !open ? [] : code.length > MAX_CARRIED ? carried.slice(0, 1) : [...carried, line];
      return paintLine(result.value, code.split("\n").length - 1, theme);
    };
  }

  private load(language: string): HLJSApi | undefined {
    if (!/^[a-z0-9-]+$/.test(language)) return undefined;
    if (!this.known.has(language)) {
      try {
        const grammar = this.require(`highlight.js/lib/languages/${language}`);
        this.core ??= this.require("highlight.js/lib/core").newInstance();
        this.core?.registerLanguage(language, grammar);
        this.known.set(language, true);
      } catch {
        this.known.set(language, false);
      }
    }
    return this.known.get(language) ? this.core : undefined;
  }
}

/** One line of highlight.js's HTML, in the theme's colours. */
function paintLine(html: string, wanted: number, theme: Theme): string {
  const roles: (ColorRole | undefined)[] = [];
  let [painted, line] = ["", 0];
  for (const [piece, scope] of html.matchAll(/<span class="(?:hljs-)?([\w-]+)[^>]*>|<\/span>|\n|[^<\n]+/g)) {
    if (scope) roles.push(scope === "subst" ? undefined : (ROLES[scope] ?? roles.at(-1)));
    else if (piece === "</span>") roles.pop();
    else if (piece === "\n") line++;
    else if (line === wanted) {
      const text = piece.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity);
      const role = roles.at(-1);
      painted += role ? theme[role](text) : text;
    }
  }
  return painted;
}
