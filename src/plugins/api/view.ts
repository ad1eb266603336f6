import type { Theme } from "../../theme.ts";

export type BlockKind = "user" | "step" | "tool" | "reply" | "ask" | "plan" | "note" | "error" | "media";

/** One entry of the transcript. It holds data, never code, so it outlives the plugin that made it. */
export interface Block {
  readonly id: number;
  readonly kind: BlockKind;
  /** Counts the prompts sent so far. */
  readonly turn: number;
  readonly topic: string;
  readonly data: unknown;
  /** What a copy yields, and what is drawn when the topic has no renderer. */
  readonly source: string;
  readonly open: boolean;
}

/** Bytes that draw a picture and leave the cursor on its last row. Written once; elsewhere `fallback` is drawn. */
export interface Graphic {
  readonly sequence: string;
  readonly fallback: readonly string[];
}

/** Of a string's control sequences, only colours and styles reach the terminal. */
export type Row = string | Graphic;

/** What drawing code gets. */
export interface View {
  readonly width: number;
  readonly theme: Theme;
  /** The user unfolded the block. */
  readonly expanded: boolean;
  markdown(source: string): string[];
  /** Syntax-coloured lines. `language` is a name, an alias or a file name. */
  highlight(code: string, language: string): string[];
  /** A unified diff, coloured, with nothing hidden by control characters. */
  diff(diff: string, path?: string): string[];
}

export interface Key {
  /** `a`, `enter`, `escape`, `shift+tab`, `ctrl+o`, `alt+1`, `pageup`; `paste` for pasted text. */
  readonly name: string;
  /** What the key types, if anything. */
  readonly text?: string;
}

/** Rows and columns count from 0. */
export interface Mouse {
  readonly action: "press" | "release" | "wheel_up" | "wheel_down";
  readonly row: number;
  readonly column: number;
}

/** What fills the alternate screen. It is redrawn after every key and whenever the transcript changes. */
export interface FullScreenView {
  draw(view: View, height: number): string[];
  key(key: Key): void | Promise<void>;
  /** Having this borrows the mouse. */
  mouse?(mouse: Mouse): void;
}

export interface FullScreenControl<Result> {
  close(result: Result): void;
  redraw(): void;
}
