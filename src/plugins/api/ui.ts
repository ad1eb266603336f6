import type { Theme } from "../../theme.ts";
import type { Dialogs } from "./dialogs.ts";
import type { ContentPart } from "./messages.ts";
import type { Awaitable } from "./tools.ts";
import type { Topic } from "./topics.ts";
import type { Block, BlockKind, Key, Mouse, Row, View } from "./view.ts";

/** Takes one registration back. Unloading a plugin takes back all of them. */
export type Undo = () => void;

/** How the user stops something: the first `ctrl+c` aborts `signal`, the next `forced`. */
export interface Interrupts {
  readonly signal: AbortSignal;
  readonly forced: AbortSignal;
}

export interface Prompt {
  readonly text: string;
  readonly attachments?: readonly ContentPart[];
}

/** A command or a mode that returns a prompt becomes that turn. */
// biome-ignore lint/suspicious/noConfusingVoidType: most commands end in a call that returns void.
export type LineResult = Awaitable<Prompt | void>;

export interface KeyBinding {
  /** The name under which the `keys` setting rebinds it. */
  readonly action: string;
  readonly keys: readonly string[];
  readonly description: string;
  /** Gives its keys up to another plugin's binding. The `keys` setting can give it others. */
  readonly yields?: boolean;
  /** The key is left to others while this is false. */
  when?(): boolean;
  /** `index` says which of `keys` was pressed. */
  run(index: number): Awaitable<void>;
}

export interface Completion {
  /** Replaces the text from `from` to the cursor. */
  readonly text: string;
  readonly label?: string;
  readonly detail?: string;
}

export type Completer = (request: {
  /** The draft up to the cursor. */
  before: string;
  /** The user pressed tab, rather than typed. */
  explicit: boolean;
}) => Awaitable<{ from: number; items: readonly Completion[] } | undefined>;

/** Another meaning for a line, such as `!command` or Python. Registered commands come first. */
export interface PromptMode {
  readonly name: string;
  /** For `/help`: how a line looks, and what it does. */
  readonly usage: string;
  readonly description: string;
  claims(line: string): boolean;
  /** Is asked before the modes that lack this, so that it can take some of their lines, such as `!vim` from `!`. */
  readonly first?: boolean;
  /** Replaces the prompt's mark while the mode claims the draft. */
  readonly mark?: string;
  /** Colours the draft, and the line once it is sent. A name that `View.highlight` knows, such as `python`. */
  readonly language?: string;
  /** What a new line starts with, given the draft up to the cursor. */
  indent?(before: string): string;
  /** When false, enter adds a line instead of sending. */
  isComplete?(line: string): Awaitable<boolean>;
  /** When true, the line runs at once during a turn, instead of waiting for its end. */
  duringTurn?(line: string): Awaitable<boolean>;
  run(line: string, interrupts: Interrupts): LineResult;
}

export interface BlockOptions {
  readonly kind?: BlockKind;
  readonly source?: string;
}

export interface OpenBlock<Data> {
  update(data: Data, source?: string): void;
  /** Prints it for good. */
  close(): void;
}

/** The text in the editor, with folded pastes in full. */
export interface Draft {
  readonly text: string;
  readonly cursor: number;
  set(text: string, cursor?: number): void;
  insert(text: string): void;
}

/** What acts on the terminal. Without one, printing goes to stderr and the rest does nothing. */
export interface Surface extends Dialogs {
  readonly interactive: boolean;
  readonly theme: Theme;
  readonly draft: Draft;
  /** Recent blocks, oldest first, open ones included. */
  readonly blocks: readonly Block[];
  print(text: string, options?: BlockOptions & { markdown?: boolean }): void;
  /** Prints data through its topic's renderer. */
  show<Data>(topic: Topic<Data>, data: Data, options?: BlockOptions): void;
  open<Data>(topic: Topic<Data>, data: Data, options?: BlockOptions): OpenBlock<Data>;
  /** A block's rows, with its gutter. `plain` leaves out the colours, and so the time that highlighting takes. */
  draw(block: Block, options: { width: number; expanded: boolean; plain?: boolean }): string[];
  /** Prints a closed block again. */
  reprint(block: Block, options: { expanded: boolean }): void;
  /** Draws chips and widgets again. Keys, events and state changes already do. */
  redraw(): void;
  title(text: string): void;
  copy(text: string): void;
  /** Rings the bell, with a desktop notification where the terminal has them. */
  bell(message?: string): void;
  /** Milliseconds since the last key. */
  readonly idleMs: number;
  /** Sends the terminal a query and waits briefly for the reply that matches. */
  query(request: string, reply: RegExp): Promise<string | undefined>;
  /** Lends the real terminal to a program, and returns its exit code. */
  lend(command: string, args: readonly string[]): Promise<number>;
}

/** All of these add up: no plugin owns the editor or the status row. */
export interface Ui extends Surface {
  /** Someone answers `ask`, `confirm` and `menu`: at a terminal, or through an editor or a program. */
  readonly attended: boolean;
  /** Adds to `blocks` up to 100 turns of a resumed session from before those that were drawn. Nothing is printed. */
  loadEarlier(): Promise<void>;
  /** What the `theme` setting can name. */
  readonly themes: Readonly<Record<string, Theme>>;
  /**
   * A few words in the status row. When that is too narrow, the lowest `priority` goes first. It is 50 by default, 60
   * for the model and 70 for the window's gauge. Chips below 50 stand after those two.
   */
  chip(draw: (theme: Theme) => string | undefined, options?: { readonly priority?: number }): Undo;
  /** Rows above the editor, or `below` it. They are drawn every frame, so keep them cheap. */
  widget(draw: (view: View) => string[], options?: { readonly below?: boolean }): Undo;
  key(binding: KeyBinding): Undo;
  /** Sees keys before the bindings and the editor do. Return true to keep one. */
  intercept(handle: (key: Key) => boolean): Undo;
  /** Takes the mouse on the main screen, with the block under it. */
  mouse(handle: (mouse: Mouse, block: Block | undefined) => void): Undo;
  complete(completer: Completer): Undo;
  /** Rewrites pasted text. */
  paste(rewrite: (text: string) => string | undefined): Undo;
  mode(mode: PromptMode): Undo;
}

export type Renderer<Data> = (data: Data, view: View) => Row[];

/** `next` draws as the earlier plugins' renderers and the shell would, with this data or other. */
export type ChainedRenderer<Data> = (data: Data, view: View, next: (data?: Data) => Row[]) => Row[];
