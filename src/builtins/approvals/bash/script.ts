import type { Node } from "web-tree-sitter";
import { readWord, type Word, type WordContext } from "./word.ts";

export interface SimpleCommand {
  /** `NAME=value` words before the program. */
  readonly assignments: readonly Word[];
  readonly words: readonly Word[];
}

export interface Redirect {
  readonly access: "read" | "write";
  readonly target: Word;
}

/** Everything that a command line would run and open. */
export interface Script {
  readonly commands: SimpleCommand[];
  readonly redirects: Redirect[];
  /** Names syntax whose commands are listed, but whose effect on them is not followed, such as a loop. */
  unfollowed?: string;
  /** Names syntax that may hide a command. */
  unreadable?: string;
}

const GROUPS = ["program", "list", "pipeline", "subshell", "compound_statement", "negated_command"];
const WORDS = ["word", "string", "raw_string", "concatenation", "command_substitution", "process_substitution"];
const OPERATORS = new Set([";", "&", "&&", "||", "|", "|&", "!", "(", ")", "{", "}", "$(", "`", "<(", ">("]);
const BETWEEN_WORDS = /^[ \t]+(\\\n[ \t]*)*$/;
const BETWEEN_STATEMENTS = /^([ \t\n]|(?<=[ \t])\\\n)*$/;

/**
 * The grammar is made for editors, and forgives what bash reads otherwise: it takes a line that starts with a backslash
 * for more arguments, and overlooks backticks in places. So all text between and inside its nodes is checked as well.
 */
export function readScript(root: Node, source: string): Script {
  const reader = new Reader(source);
  if (root.hasError) reader.unreadable("its syntax");
  if (/[\0-\x08\x0b-\x1f\x7f]/.test(source)) reader.unreadable("a control character");
  reader.statement(root);
  return reader.script;
}

class Reader implements WordContext {
  readonly script: Script = { commands: [], redirects: [] };

  constructor(private readonly source: string) {}

  statement(node: Node): void {
    if (GROUPS.includes(node.type)) this.group(node);
    else if (node.type === "command" || node.type === "redirected_statement") this.command(node);
    else if (node.type.endsWith("_redirect")) this.redirect(node);
    else if (node.type !== "comment") this.unfollowed(node);
    else if (/\S/.test(this.source[node.startIndex - 1] ?? "") || node.text.includes("\n"))
      this.unreadable("a comment");
  }

  substitution(node: Node): void {
    // Bash finds the closing backtick first, whatever is quoted, and then reads what is inside a second time.
    if (/^\s*`.*[`\\'"#].*`$/s.test(node.text)) this.unreadable("quoting inside backticks");
    this.group(node);
  }

  unfollowed(node: Node): void {
    this.script.unfollowed ??= `${node.isNamed ? node.type.replaceAll("_", " ") : node.text} syntax`;
    if (node.childCount === 0 && /`|[$<>]\(/.test(node.text) && node.isNamed) this.unreadable("a nested command");
    for (const child of node.namedChildren) {
      if (WORDS.includes(child.type)) readWord(child, this);
      else this.statement(child);
    }
  }

  unreadable(what: string): void {
    this.script.unreadable ??= what;
  }

  private group(node: Node): void {
    const whole = node.type === "program";
    if (/^\s*\$?\(\(/.test(node.text) && node.type !== "program") return this.unfollowed(node);
    let previous: Node | undefined;
    for (const child of node.children) {
      const gap = this.source.slice(previous?.endIndex ?? (whole ? 0 : node.startIndex), child.startIndex);
      const unparted = previous?.isNamed && child.isNamed && child.type !== "comment" && !/(?<!\\)\n/.test(gap);
      const glued = gap === "" && (previous?.type === "{" || previous?.type === "!");
      if (!BETWEEN_STATEMENTS.test(gap) || unparted || glued) this.unreadable("where a command ends");
      if (child.isNamed) this.statement(child);
      else if (!OPERATORS.has(child.type)) this.unreadable(`the operator ${child.type}`);
      previous = child;
    }
    const rest = this.source.slice(previous?.endIndex ?? 0, whole ? undefined : node.endIndex);
    if (!BETWEEN_STATEMENTS.test(rest)) this.unreadable("where a command ends");
  }

  private command(node: Node): void {
    const [assignments, words]: [Word[], Word[]] = [[], []];
    let previous: Node | undefined;
    for (const child of node.children) {
      const isRedirect = child.type.endsWith("_redirect");
      if (previous) {
        const gap = this.source.slice(previous.endIndex, child.startIndex);
        // In `0>f` and `{name}>f`, what touches the operator is no argument.
        const touches = gap === "" && isRedirect && /^[<>&]/.test(child.text) && !/(^|\s)\d+$|\}$/.test(previous.text);
        if (!touches && !BETWEEN_WORDS.test(gap)) this.unreadable("where a command ends");
      }
      if (isRedirect) this.redirect(child);
      else if (node.type === "redirected_statement") this.statement(child);
      else if (child.type === "variable_assignment") assignments.push(this.assignment(child));
      else words.push(readWord(child.type === "command_name" ? (child.firstChild ?? child) : child, this));
      previous = child;
    }
    if (node.type !== "command") return;
    if (words[0]?.kind !== "literal") this.unreadable("a program whose name is computed");
    this.script.commands.push({ assignments, words });
  }

  private assignment(node: Node): Word {
    const value = node.childForFieldName("value");
    const word = value ? readWord(value, this) : { kind: "literal" as const, value: "", source: "" };
    const name = node.text.slice(0, node.text.length - word.source.length);
    if (!/^[A-Za-z_]\w*=$/.test(name)) this.unreadable("an assignment");
    return { kind: word.kind, value: name + word.value, source: node.text };
  }

  private redirect(node: Node): void {
    if (node.type === "heredoc_redirect") return this.heredoc(node);
    const targets = node.namedChildren.filter(({ type }) => type !== "file_descriptor");
    const [target] = targets.map((child) => readWord(child, this));
    const head = this.source.slice(node.startIndex, targets[0]?.startIndex ?? node.endIndex);
    const [, operator] = /^(?:\d*|&(?=>>?[^&|]|>>?$))(>>|>\||>&|<&|<<<|>|<|[<>]&-)[ \t]*$/.exec(head) ?? [];
    if (!operator || targets.length !== (operator.endsWith("-") ? 0 : 1)) this.unreadable("a redirect");
    if (!target) return;
    if (operator === "<<<") {
      if (target.kind === "unknown") this.script.unfollowed ??= "a variable as input";
    } else if (!operator?.endsWith("&") || !/^\d+$/.test(target.source)) {
      this.script.redirects.push({ access: operator?.startsWith("<") ? "read" : "write", target });
    }
  }

  /** Finds the body's end as bash does, and holds the grammar to it. */
  private heredoc(node: Node): void {
    const [, opening = "", quote, name = "", body] =
      /^(<<[ \t]*(['"]?)(\w+)\2(?=[ \t\n])[^\n]*\n)(.*)/s.exec(node.text) ?? [];
    const lines = body?.split("\n") ?? [];
    const endsRight =
      lines.at(-1) === name &&
      lines.findIndex((line) => line.trimStart().startsWith(name)) === lines.length - 1 &&
      (this.source[node.endIndex] ?? "\n") === "\n";
    if (!endsRight || opening.includes("\\") || (!quote && /[`\\]|\$(?!\w)/.test(body ?? "")))
      this.unreadable("a here-document");
    if (!quote && body?.includes("$")) this.script.unfollowed ??= "a variable as input";
    // Old versions of bash end a substitution at a parenthesis inside its here-document.
    if (body?.includes(")") && this.source.slice(0, node.startIndex).includes("("))
      this.script.unfollowed ??= "a nested here-document";
    let at = node.startIndex;
    for (const child of node.children) {
      if (child.type === "heredoc_body" || child.type === "heredoc_end") {
        for (const inner of child.descendantsOfType("command_substitution")) this.substitution(inner);
        continue;
      }
      if (child.type === "file_redirect") this.redirect(child);
      else if (child.type !== "<<" && child.type !== "heredoc_start") this.unfollowed(child);
      if (this.source.slice(at, child.startIndex).trim()) this.unreadable("a here-document");
      at = child.endIndex;
    }
    const bodyStart = node.startIndex + opening.length;
    if (at >= bodyStart || this.source.slice(at, bodyStart).trim()) this.unreadable("a here-document");
  }
}
