import type { Node } from "web-tree-sitter";

/** From the most to the least that is known of a word before the command runs. */
const KINDS = ["literal", "glob", "output", "unknown"] as const;

export interface Word {
  /** `output` holds a command's output, and `unknown` a variable or a pattern that is not followed. */
  readonly kind: (typeof KINDS)[number];
  /** Without its quotes. Of use for a `literal` or a `glob` only. */
  readonly value: string;
  /** As it was written. */
  readonly source: string;
  /** It starts with a `~` that means the home folder. */
  readonly home?: boolean;
}

/** What reading a word needs of the script round it. */
export interface WordContext {
  substitution(node: Node): void;
  /** Syntax whose commands can be found, but whose effect is not followed. */
  unfollowed(node: Node): void;
  /** Syntax that bash may read otherwise than the grammar did. */
  unreadable(what: string): void;
}

type Piece = Pick<Word, "kind" | "value">;

const UNKNOWN: Piece = { kind: "unknown", value: "" };
const BARE = /^(?:[^\s'"`$;&|<>()\\]|\\[^\n])+$/;
const QUOTED = /^(?:[^"`$\\]|\\[^\n]|\$(?=[\s/|]))*$/;
const VARIABLE = /^\$(?:\w+|[?#@*$!-]|\{\w+\})$/;

export function readWord(node: Node, context: WordContext): Word {
  const source = node.text;
  const parts = node.type === "concatenation" ? node.children : [node];
  if (parts.map(({ text }) => text).join("") !== source || source.startsWith("#"))
    context.unreadable("a word's bounds");
  const { kind, value } = joined(parts.map((part) => readPiece(part, context)));
  const bare = parts.map(({ type, text }) => (type === "word" ? text.replace(/\\./g, "_") : "_")).join("");
  const home = /^~(\/|$)/.test(bare);
  // Lists in braces, classes in brackets, and the other meanings of a tilde. `{}` and `HEAD@{1}` are plain text.
  const expands = /[[{]|[=:]~/.test(bare.replace(/\{\}|@\{\w+\}/g, "")) || (bare.startsWith("~") && !home);
  return { kind: expands ? "unknown" : kind, value, source, home };
}

function readPiece(node: Node, context: WordContext): Piece {
  const { type, text } = node;
  switch (type) {
    case "word":
    case "number":
      if (!BARE.test(text)) context.unreadable("a word's bounds");
      return { kind: /[*?]/.test(text.replace(/\\./g, "")) ? "glob" : "literal", value: text.replace(/\\(.)/g, "$1") };
    case "raw_string":
      return { kind: "literal", value: text.slice(1, -1) };
    case "string":
      return readString(node, context);
    case "command_substitution":
    case "process_substitution":
      context.substitution(node);
      return { kind: "output", value: "" };
    default:
      if (!VARIABLE.test(text.trimStart())) context.unfollowed(node);
      // The last exit code tells no more than a command's output does.
      return text.trimStart() === "$?" ? { kind: "output", value: "" } : UNKNOWN;
  }
}

/** Read from the source, since the grammar drops white space inside quotes and may overlook an expansion. */
function readString(node: Node, context: WordContext): Piece {
  const pieces: Piece[] = [];
  const plain = (text: string) => {
    if (!QUOTED.test(text)) context.unreadable("an expansion in quotes");
    pieces.push({ kind: "literal", value: text.replace(/\\([$`"\\])/g, "$1") });
  };
  let at = 1;
  for (const child of node.namedChildren.filter(({ type }) => type !== "string_content")) {
    plain(node.text.slice(at, child.startIndex - node.startIndex));
    pieces.push(readPiece(child, context));
    at = child.endIndex - node.startIndex;
  }
  // With a space after it, so that a last `$` counts as plain.
  plain(`${node.text.slice(at, -1)} `);
  if (/(?<!\\)(\\\\)*\\"$/.test(node.text)) context.unreadable("a quote's end");
  const { kind, value } = joined(pieces);
  return { kind, value: value.slice(0, -1) };
}

function joined(pieces: readonly Piece[]): Piece {
  const kind = KINDS.findLast((candidate) => pieces.some((piece) => piece.kind === candidate)) ?? "literal";
  return { kind, value: pieces.map(({ value }) => value).join("") };
}

/** A command as rules see it: one space between words, and quotes only where they matter. */
export function lineOf(words: readonly Word[]): string {
  const spell = ({ kind, value, source }: Word) =>
    kind !== "literal" ? source : /^[^\s'"`$\\*?;&|<>()]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`;
  return words.map(spell).join(" ");
}
