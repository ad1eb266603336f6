import { dirname, relative } from "node:path";
import { isInside, type Roots } from "clai";
import { quotePath } from "./path-pattern.ts";

/** Ways to start one of a project's own tools. Each is followed by the tool's name, so none is opened by itself. */
const LAUNCHER = "(?:(?:npx|bunx|pnpm|yarn|(?:npm|pnpm|yarn|bundle) exec|(?:uv|poetry|pipenv|pdm) run) )?";
const FOLDER = String.raw`(?:(?:\./)?(?:node_modules/\.bin|\.?venv/bin|vendor/bin)/)?`;
const TOOLS = [
  "vitest|jest|mocha|ava|playwright test|tsc|eslint|biome|prettier",
  "(?:python3? -m )?(?:pytest|unittest|mypy|pyright|ruff|black|isort|flake8|pylint)",
  "rspec|rubocop|phpunit|shellcheck|ctest|gofmt|golangci-lint run",
].join("|");
/** Options that leave `node --test` a test run. */
const NODE_OPTION = String.raw`--(?:experimental-[\w-]+|no-warnings|enable-source-maps|import[ =]tsx|test-[\w-]+=\w+)`;
/** `yarn run` and `bun run` start any program, where the project has no script of that name. */
const INTERPRETER = String.raw`(?:node|bun|deno|tsx|ts-node|npx|env|python[\d.]*|ruby|perl|(?:ba|da|z)?sh)(?: |$)`;

/**
 * Commands whose further arguments mostly choose what to work on. Any other command is offered as a rule word for word,
 * so that approving `rm a.txt` or `node a.js` for good never approves `rm` or `node`. `make` and its like are not here,
 * since a further word is a further target, as in `make test deploy`.
 */
const OPEN_ENDED = [
  String.raw`(?:npm|pnpm|yarn|bun) (?:test|run (?!${INTERPRETER})\w[\w:.-]*)`,
  "npm t|(?:pnpm|yarn) (?:build|lint|check|typecheck|format)",
  `${LAUNCHER}${FOLDER}(?:${TOOLS})`,
  `${LAUNCHER}(?:node|tsx)(?: ${NODE_OPTION})* --(?:test|check)`,
  String.raw`${LAUNCHER}python3? manage\.py test`,
  "(?:cargo|go|dotnet|swift) (?:build|check|clippy|fmt|test|vet)|cargo nextest run",
  "deno (?:test|check|lint|fmt)|mix (?:test|compile|format)|(?:dart|flutter) (?:test|analyze)",
  "git (?:add|commit)",
];

/** The rule that covers a command with any arguments, if it is one of those. */
export function openEndedRule(line: string): string | undefined {
  const start = new RegExp(`^(?:${OPEN_ENDED.join("|")})(?= |$)`).exec(line)?.[0];
  return start && `exec(${start} *)`;
}

/** The rule that covers one command word for word. */
export function exactRule(line: string): string {
  return `exec(${line.replaceAll("*", "\\*")})`;
}

/** The rule that `A` offers for a path: its folder, unless that is the whole project or the path is a special one. */
export function pathRule(roots: Roots, access: "read" | "write", path: string, { exact }: { exact: boolean }): string {
  const spell = (real: string) =>
    quotePath(isInside(real, roots.project) ? relative(roots.project, real) || "." : real);
  const folder = dirname(path);
  const alone = exact || folder === roots.project || roots.all.includes(folder);
  return `${access}(${alone ? spell(path) : `${spell(folder)}/**`})`;
}
