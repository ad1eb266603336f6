import jsTokens from "js-tokens";
import { transform } from "sucrase";
import { messageOf } from "../../kit/errors.ts";

export interface Compiled {
  /** The body of an async function. Line numbers are those of the source. */
  readonly code: string;
  /** Specifiers of `import` statements. */
  readonly imports: readonly string[];
  /** Literal specifiers of `require()`. */
  readonly requires: readonly string[];
  /** Literal specifiers of `import()`. */
  readonly lazyImports: readonly string[];
}

/** Turns a TypeScript or JavaScript module into CommonJS that takes its `import()` and `import.meta` from us. */
export function compile(source: string, file: string): Compiled {
  // The author's own `require` gets another name, to tell it from those that stand for import statements.
  const prepared = !/\brequire\b/.test(source)
    ? source
    : rewrite(source, (name, next) => (name === "require" && /^[(.=]$/.test(next[0] ?? "") ? "__require" : name));
  const found = { imports: [] as string[], requires: [] as string[], lazyImports: [] as string[] };
  const code = rewrite(toCommonJs(prepared.replace(/^#!.*/, ""), file), (name, [after, argument = ""]) => {
    const literal = after === "(" && /^["']/.test(argument) ? [argument.slice(1, -1)] : [];
    if (name === "require") found.imports.push(...literal);
    if (name === "__require") found.requires.push(...literal);
    if (name !== "import" || (after !== "(" && after !== ".")) return name;
    found.lazyImports.push(...literal);
    return "__import";
  });
  return { code, ...found };
}

function toCommonJs(source: string, file: string): string {
  try {
    return transform(source, {
      transforms: /\.[cm]?ts$/.test(file) ? ["typescript", "imports"] : ["imports"],
      preserveDynamicImport: true,
      disableESTransforms: true,
    }).code;
  } catch (error) {
    const [, cause, line] = /^(.*) \((\d+):\d+\)$/s.exec(messageOf(error)) ?? [];
    throw new SyntaxError(line ? `${file}:${line}: ${cause}` : `${file}: ${messageOf(error)}`);
  }
}

/** Maps each identifier that is not a property. Strings and comments are left alone. */
function rewrite(code: string, rename: (name: string, next: readonly string[]) => string): string {
  const tokens = [...jsTokens(code)];
  const significant = tokens.filter(({ type }) => !/Comment|WhiteSpace|LineTerminator/.test(type));
  for (const [index, token] of significant.entries()) {
    if (token.type !== "IdentifierName" || significant[index - 1]?.value.match(/^\??\.$/)) continue;
    token.value = rename(token.value, [significant[index + 1]?.value ?? "", significant[index + 2]?.value ?? ""]);
  }
  return tokens.map(({ value }) => value).join("");
}
