import hljs from "highlight.js/lib/core";
import typescript from "highlight.js/lib/languages/typescript";
import { Lexer, Parser } from "marked";
import TerminalRenderer from "marked-terminal";
import { Spans } from "../../../src/app/terminal/markdown/spans.ts";

const theme = new Proxy({}, { get: () => (text) => `\x1b[33m${text}\x1b[39m` });

/** Each block is drawn once, when the next has begun. The last is shown as it came, and no row is wrapped. */
export class Markdown {
  #pending = "";
  #renderer = new TerminalRenderer({ emoji: false });
  #parser = new Parser({ renderer: this.#renderer });

  constructor() {
    hljs.configure({ __emitter: Spans });
    hljs.registerLanguage("typescript", typescript);
    this.#renderer.code = ({ text }) =>
      `${hljs.highlight(text, { language: "typescript" })._emitter.paint(0, text.length, theme)}\n\n`;
  }

  add(text) {
    this.#pending += text;
  }

  frame() {
    const blocks = Lexer.lex(this.#pending);
    this.#pending = blocks.pop()?.raw ?? "";
    return this.#parser.parse(blocks) + this.#pending.slice(this.#pending.lastIndexOf("\n") + 1);
  }
}
