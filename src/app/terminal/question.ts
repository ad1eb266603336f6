import { LineInput } from "../../kit/line-input.ts";
import { textWidth } from "../../kit/width.ts";
import { wrap } from "../../kit/wrap.ts";
import type { Answer, Question } from "../../plugins/api/dialogs.ts";
import type { Key } from "../../plugins/api/view.ts";
import { ChoiceList } from "./choice-list.ts";
import type { Screen } from "./screen.ts";

/** A burst of typing ends after this long without a key. */
export const BURST_MS = 500;
const INSTANT_MS = 400;
const BELL_IDLE_MS = 3000;
const REMIND_MS = 120_000;
const REMINDERS = 3;
/** A list leaves the top of the screen to what it is about, unless that would give it fewer rows than this. */
const MIN_LIST_ROWS = 9;
const LIST_SHARE = 0.5;

export interface QuestionContext {
  /** The question came unasked, so the user may be in the middle of typing something else. */
  readonly unexpected: boolean;
  bell(): void;
  /** Runs a line that is a command fit for now, and says whether it was one. */
  command(line: string): boolean;
  settle(answer: Answer<string>): void;
}

/** The live line of a question. No key that was meant for the draft can answer it. */
export class QuestionLine {
  readonly list: ChoiceList | undefined;
  private line: LineInput;
  private complaint = "";
  private guard: NodeJS.Timeout | undefined;
  private instant: NodeJS.Timeout | undefined;
  private bell: NodeJS.Timeout | undefined;
  private reminder: NodeJS.Timeout | undefined;

  constructor(
    private readonly question: Question,
    private readonly screen: Screen,
    private readonly context: QuestionContext,
  ) {
    this.line = new LineInput(question.initial);
    this.list = question.choices && new ChoiceList(question.choices, question.multiple);
    question.show?.();
    if (!context.unexpected || question.followsUp) return;
    // From the moment that it is on screen, however long that took.
    screen.paint();
    this.guard = setTimeout(() => this.arm(), BURST_MS);
    this.bell = setTimeout(() => this.ring(), Math.max(0, BELL_IDLE_MS - screen.input.idleMs));
    this.remind(question.remindAfterMs ?? REMIND_MS, REMINDERS);
  }

  key(key: Key): void {
    clearTimeout(this.instant);
    this.instant = undefined;
    if (this.bell) this.bell = this.restartBell();
    if (this.guard) {
      this.guard.refresh();
      if (key.name !== "enter") this.screen.editor.key(key);
      return;
    }
    if (key.name === "enter") return this.submit();
    if (this.list?.key(key, this.line.text)) return this.dropKey();
    this.line.key(key);
    if (key.name !== "paste" && key.text && this.question.instant?.includes(this.line.text)) {
      // A turn of the event loop first, so that a key which is waiting to be read still counts.
      const timer = setTimeout(() => setImmediate(() => this.instant === timer && this.submit()), INSTANT_MS);
      this.instant = timer;
    }
  }

  rows(): string[] {
    const { theme, terminal, editor } = this.screen;
    const { prompt, secret } = this.question;
    const rows = wrap(theme.bold(prompt), terminal.columns - 2).map(
      (row, index) => `${index === 0 ? theme.warning("◆") : " "} ${row}`,
    );
    const last = rows.pop() ?? "";
    const room = terminal.columns - textWidth(last) - 3;
    const typed = secret
      ? "•".repeat(Math.min(this.line.text.length, 24)) + theme.inverse(" ")
      : this.line.draw(room < 20 ? terminal.columns - 2 : room);
    const answer = this.guard ? "" : `${theme.accent("❯")} ${typed}`;
    const indented = (note: string) => (note ? wrap(note, terminal.columns - 2).map((row) => `  ${row}`) : []);
    const head = [
      ...rows,
      ...(room < 20 ? [last, answer] : [`${last} ${answer}`]),
      ...indented(this.complaint && theme.warning(this.complaint)),
    ];
    const hint = this.hint();
    const notes = [
      hint && theme.muted(hint),
      editor.folded && theme.muted(`Your draft is kept: ${editor.folded.split("\n")[0]?.slice(0, 60)}`),
    ].flatMap(indented);
    if (!this.list) return [...head, ...notes];

    // The status row and the cursor's row come below, and an empty one above.
    const free = terminal.rows - 3 - head.length;
    const foot = free - notes.length < MIN_LIST_ROWS ? [] : notes;
    const height = Math.min(free - foot.length, Math.max(MIN_LIST_ROWS, Math.floor(terminal.rows * LIST_SHARE)));
    return [...head, ...this.list.rows(this.line.text, { theme, width: terminal.columns, height }), ...foot];
  }

  /** What was typed and not sent goes to the draft. */
  close(answered: boolean): void {
    for (const timer of [this.guard, this.instant, this.bell, this.reminder]) clearTimeout(timer);
    this.instant = undefined;
    if (!answered && this.context.unexpected) this.keep(this.line.text);
  }

  private hint(): string {
    const { hint, multiple } = this.question;
    const keys = multiple ? "↑↓ move · space ticks · enter sends" : "↑↓ or a key, then enter";
    return [this.list && keys, hint].filter(Boolean).join(" · ");
  }

  /** Once the arrows have moved on from a key that was typed, the line would name another choice than the list. */
  private dropKey(): void {
    if (this.question.choices?.some(({ key }) => key === this.line.text.trim())) this.line = new LineInput();
  }

  private submit(): void {
    const typed = this.line.text;
    const isPicked = this.list?.isPointing;
    const value = this.list?.answer(typed) ?? typed;
    this.line = new LineInput();
    if (!this.question.secret && !isPicked && this.context.command(typed)) return;
    this.complaint = this.question.reject?.(value) ?? "";
    // A single character was a wrong key, and no start of a prompt.
    if ((isPicked || this.complaint) && typed.trim().length > 1) this.keep(typed);
    if (!this.complaint) return this.context.settle({ status: "answered", value });
    this.screen.redraw();
  }

  private keep(text: string): void {
    const { editor } = this.screen;
    if (text.trim() && !this.question.secret) editor.set(editor.text ? `${editor.text}\n${text}` : text);
  }

  private arm(): void {
    this.guard = undefined;
    this.screen.redraw();
  }

  private restartBell(): NodeJS.Timeout {
    clearTimeout(this.bell);
    return setTimeout(() => this.ring(), BELL_IDLE_MS);
  }

  private ring(): void {
    this.bell = undefined;
    this.context.bell();
  }

  private remind(afterMs: number, times: number): void {
    const { compositor } = this.screen;
    const shownAt = compositor.rowsCommitted;
    this.reminder = setTimeout(() => {
      // With nothing printed since, its subject still stands right above the question.
      if (compositor.rowsCommitted !== shownAt) this.question.show?.();
      this.bell = this.restartBell();
      if (times > 1) this.remind(afterMs * 2, times - 1);
    }, afterMs);
  }
}
