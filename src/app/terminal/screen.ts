import { now } from "../../kit/clock.ts";
import { letKeysIn } from "../../kit/slices.ts";
import type { Key, Mouse } from "../../plugins/api/view.ts";
import { colorDepth, createTheme, type Theme } from "../../theme.ts";
import { Compositor, filled } from "./compositor.ts";
import { Editor } from "./editor.ts";
import { Input } from "./input.ts";
import { Terminal } from "./terminal.ts";

/** Streams and spinners share frames at this pace. A key is drawn at once. */
const FRAME_MS = 16;
/** A shorter screen has no rows to spare for the editor's edges. */
const FRAMED_FROM_ROWS = 16;
const RULE_WIDTH = 40;

/** Who has the main screen: what its live rows are, and where keys go. */
export interface Driver {
  rows(): string[];
  key(key: Key): void;
  mouse(mouse: Mouse): void;
}

/** The terminal, the editor and frames. It is all that runs before the first paint, so it imports little. */
export class Screen {
  readonly terminal = new Terminal({ data: (data) => this.feed(data), resize: () => this.resized() });
  readonly input = new Input({ key: (key) => this.driver.key(key), mouse: (mouse) => this.driver.mouse(mouse) });
  readonly compositor = new Compositor();
  readonly editor = new Editor(this.terminal, () => this.redraw());
  theme: Theme;
  /** Lines sent before a session was there to take them. */
  private readonly earlyLines: string[] = [];
  private driver: Driver = {
    rows: () => ["", ...this.editorRows("❯"), this.theme.muted("  starting…")],
    key: (key) => this.earlyKey(key),
    mouse() {},
  };
  private fed = false;
  /** While set, this is drawn on the alternate screen, and finished rows wait. */
  private alternate: { draw(): string[]; painted: string[] } | undefined;
  private cancelFrame: (() => void) | undefined;
  private paintedAt = 0;
  private catchingUp: Promise<void> | undefined;

  constructor(env: Readonly<Record<string, string | undefined>>) {
    this.theme = createTheme("auto", colorDepth(env));
    this.compositor.options.color = this.theme.depth > 0;
    this.terminal.take();
    this.paint();
  }

  /** Takes the terminal, and draws any key that is already waiting before the caller loads more. */
  static async open(env: Readonly<Record<string, string | undefined>>): Promise<Screen> {
    const screen = new Screen(env);
    await letKeysIn();
    return screen;
  }

  /** Hands the keys and the live rows over, and returns the lines that were sent until now. */
  drive(driver: Driver): string[] {
    this.driver = driver;
    return this.earlyLines;
  }

  editorRows(mark: string): string[] {
    const indent = " ".repeat(mark.length + 1);
    const rows = this.editor.draw(this.terminal.columns - indent.length);
    return this.framed(rows.map((row, index) => (index === 0 ? `${this.theme.accent(mark)} ` : indent) + row));
  }

  /** A band where there is a tint, and else two rules. A rule of full width would wrap at every narrowing. */
  private framed(rows: string[]): string[] {
    const { tints = {}, muted } = this.theme;
    const isTall = this.terminal.rows >= FRAMED_FROM_ROWS;
    if (tints.input) return (isTall ? ["", ...rows, ""] : rows).map(tints.input);
    const rule = muted("─".repeat(Math.min(RULE_WIDTH, this.terminal.columns - 1)));
    return isTall ? [rule, ...rows, rule] : rows;
  }

  redraw(): void {
    if (this.cancelFrame) return;
    const wait = this.paintedAt + FRAME_MS - now();
    // Even a timer of no length would put the process to sleep and wake it again.
    const frame = wait > 0 ? setTimeout(() => this.paint(), wait) : setImmediate(() => this.paint());
    this.cancelFrame = () => frame[Symbol.dispose]();
  }

  paint(): void {
    this.cancelFrame?.();
    this.cancelFrame = undefined;
    this.paintedAt = now();
    const { terminal, compositor } = this;
    if (!terminal.taken) return;
    if (terminal.output.stalled) {
      this.catchingUp ??= this.paintWhenDrained();
      return;
    }
    terminal.write(
      this.alternate ? this.alternateFrame(this.alternate) : compositor.frame(this.driver.rows(), this.size),
    );
  }

  /** With `draw`, enters the alternate screen; without, leaves it. */
  useAlternate(draw?: () => string[]): void {
    if (draw) this.flush();
    this.alternate = draw && { draw, painted: [] };
    this.terminal.setModes({ alternate: draw !== undefined });
    this.paint();
  }

  /** Hands the terminal back as it was found, with all finished rows written and no live ones. */
  release(): void {
    const { alternate } = this.terminal.modes;
    this.terminal.setModes({ alternate: false });
    this.flush();
    this.terminal.release();
    this.terminal.setModes({ alternate });
  }

  retake(): void {
    this.terminal.take();
    // The size may have changed while another program got the signal.
    process.kill(process.pid, "SIGWINCH");
    this.resized();
  }

  private feed(data: string): void {
    // What was typed before raw mode began has had its enter turned into a line feed.
    const cooked = !this.fed && data.length > 1 && !data.includes("\x1b");
    this.fed = true;
    this.input.feed(cooked ? data.replaceAll("\n", "\r") : data);
    this.paint();
  }

  private resized(): void {
    if (this.alternate) this.alternate.painted = [];
    this.paint();
  }

  private get size(): { columns: number; rows: number } {
    return { columns: this.terminal.columns, rows: this.terminal.rows };
  }

  /** A terminal that is behind gets one frame once it has caught up, and not each that it missed. */
  private async paintWhenDrained(): Promise<void> {
    await this.terminal.output.drained();
    this.catchingUp = undefined;
    this.paint();
  }

  private flush(): void {
    if (this.terminal.taken) this.terminal.write(this.compositor.frame([], this.size));
  }

  private alternateFrame(screen: NonNullable<Screen["alternate"]>): string {
    const { columns, rows } = this.size;
    const drawn = screen.draw();
    const painted = Array.from({ length: rows }, (_, row) => this.compositor.fit(drawn[row] ?? "", columns));
    const changes = painted
      .map((text, row) => (text === screen.painted[row] ? "" : `\x1b[${row + 1}H\x1b[2K${filled(text)}`))
      .join("");
    screen.painted = painted;
    return changes && `\x1b[?2026h${changes}\x1b[?2026l`;
  }

  private earlyKey(key: Key): void {
    if (key.name === "enter") this.earlyLines.push(this.editor.take());
    else if (key.name === "ctrl+j") this.editor.insert("\n");
    else if (key.name === "ctrl+c" || (key.name === "ctrl+d" && !this.editor.text)) {
      this.release();
      process.exit(key.name === "ctrl+c" ? 130 : 0);
    } else this.editor.key(key);
  }
}
