import { hasText } from "./lines.ts";

/** Takes an agent's input box away. Undefined when none is on screen, which is how readiness is told. */
export type BoxRemover = (lines: readonly string[]) => readonly string[] | undefined;

const BORDER = /─{15}|╌{15}/;
/** A `>` that opens its line, after at most a box edge and a label. One inside a line, as in `=>`, is a reply's. */
const PROMPT = /^[\s│┃|]*(\( ?O\)|(\[[^\]]*\] ?)*[\w!%-]* ?)>/;
const SPINNER = /^\s*[\u2800-\u28ff]/;

export function isBorder(line: string | undefined): boolean {
  return BORDER.test(line ?? "");
}

export function hasSpinner(line: string | undefined): boolean {
  return SPINNER.test(line ?? "");
}

/** The last index from `from` down to `to` whose line passes. */
function findUp(lines: readonly string[], from: number, to: number, passes: (line: string, at: number) => boolean) {
  for (let at = from; at >= Math.max(to, 0); at--) if (passes(lines[at] ?? "", at)) return at;
  return undefined;
}

export const genericBox: BoxRemover = (lines) => {
  const count = lines.length;
  const prompt = findUp(lines, count - 1, count - 6, (line) => PROMPT.test(line));
  if (prompt !== undefined) return lines.slice(0, isBorder(lines[prompt - 1]) ? prompt - 1 : prompt);
  const top = findUp(
    lines,
    count - 3,
    count - 9,
    (line, at) => isBorder(line) && isBorder(lines[at + 2]) && /[|│❯]/.test(lines[at + 1] ?? ""),
  );
  return top === undefined ? undefined : lines.slice(0, top);
};

/** A footer of one line stays, as in agentapi. A longer one goes with the box. `› 1. Yes` is a menu's cursor. */
export const codexBox: BoxRemover = (lines) => {
  const count = lines.length;
  if (lines.at(-3)?.includes("›")) return lines.toSpliced(count - 3, 2);
  const prompt = findUp(lines, count - 4, count - 5, (line) => /^›(?! \d+\. )/.test(line));
  if (prompt === undefined) return undefined;
  const [spacer = "", ...footer] = lines.slice(prompt + 1);
  return !hasText(spacer) && footer.every((line) => /^ +\S/.test(line)) ? lines.slice(0, prompt) : undefined;
};

export const opencodeBox: BoxRemover = (lines) => {
  const bottom = findUp(lines, lines.length - 1, 4, (line) => /^\s*╹▀{17}/.test(line));
  return bottom === undefined ? undefined : lines.slice(0, bottom - 4);
};

export const ampBox: BoxRemover = (lines) => {
  const bottom = findUp(lines, lines.length - 1, 0, (line) => /^╰.*╯$/.test(line.trim()));
  const top = findUp(lines, (bottom ?? 0) - 1, 0, (line) => /^╭.*╮$/.test(line.trim()));
  if (top === undefined) return undefined;
  const kept = lines.slice(0, top);
  return kept.join("\n") === "" ? ["Welcome to Amp"] : kept;
};

/** Two rules with the draft between them, over a footer of a few lines. */
export const piBox: BoxRemover = (lines) => {
  const bottom = findUp(lines, lines.length - 1, lines.length - 5, isBorder);
  const top = findUp(lines, (bottom ?? 0) - 1, 0, isBorder);
  return top === undefined ? undefined : lines.slice(0, top);
};

/** The prompt over the status row. A question's line stays, since it is what the reader must answer. */
export const claiBox: BoxRemover = (lines) => {
  const status = lines.at(-1) ?? "";
  if (!/^[●?] /.test(status) && !hasSpinner(status)) return undefined;
  const prompt = findUp(lines, lines.length - 2, lines.length - 12, (line) => line.includes("❯"));
  if (prompt === undefined) return undefined;
  return lines.slice(0, status.startsWith("?") ? -1 : isBorder(lines[prompt - 1]) ? prompt - 1 : prompt);
};
