import { withDeadline } from "../../kit/abort.ts";
import { oneLine } from "../../kit/clip.ts";
import type { KeyBinding } from "../../plugins/api/ui.ts";
import type { Queue } from "../session/queue.ts";
import type { Router } from "../session/router.ts";
import type { Session } from "../session/session.ts";
import type { TerminalFrontend } from "./frontend.ts";
import type { PromptHistory } from "./history.ts";
import type { Keyboard } from "./keyboard.ts";

/** Presses of ctrl+c this close together escalate. */
const REPEAT_MS = 2000;
const SUSPEND_MS = 100;
const COMPLETENESS_WAIT_MS = 1000;

export interface KeyContext {
  readonly session: Pick<Session, "status">;
  readonly router: Router;
  readonly queue: Pick<Queue, "busy" | "interrupted" | "interrupt">;
  readonly ui: TerminalFrontend;
  readonly history: PromptHistory;
  readonly keyboard: Keyboard;
  /** Shows a few words in the status row for a moment. */
  flash(text: string): void;
  quit(code: number): void;
}

/** The shell's own keys. They are registered as a plugin's are, so `/help` lists them and settings rebind them. */
export function shellKeys(context: KeyContext): KeyBinding[] {
  const { session, queue, ui, history } = context;
  const { draft, screen } = ui;
  const bind = (action: string, keys: string[], description: string, run: KeyBinding["run"], when?: () => boolean) => {
    return { action, keys, description, run, when };
  };
  const suspend = () => {
    screen.release();
    // Stopped time counts, so this fires on `fg`; and at once where no shell has job control and the signal is ignored.
    setTimeout(() => screen.retake(), SUSPEND_MS);
    process.kill(0, "SIGTSTP");
  };
  const cancel = () => {
    ui.dialogs.cancel();
    takeBack(context);
    queue.interrupt();
  };
  return [
    bind("send", ["enter"], "Send; during a turn, steer it", () => send(context, false)),
    bind("queue", ["shift+enter", "alt+enter"], "Add a line; during a turn, queue the next", () =>
      session.status.inTurn ? send(context, true) : addLine(context),
    ),
    bind("newline", ["ctrl+j"], "Add a line (so does \\ then enter)", () => addLine(context)),
    bind("take_back", ["alt+up"], "Take back what is queued", () => takeBack(context, { toEdit: true })),
    bind("cancel", ["escape"], "Cancel the turn", cancel, () => queue.busy || ui.dialogs.question !== undefined),
    bind(
      "interrupt",
      ["ctrl+c"],
      "Cancel, then terminate, then quit; when idle, clear the draft",
      interrupter(context, cancel),
    ),
    bind(
      "quit",
      ["ctrl+d"],
      "Quit, on an empty line",
      () => context.quit(0),
      () => draft.folded === "",
    ),
    bind("suspend", ["ctrl+z"], "Suspend", suspend),
    bind(
      "recall",
      ["up"],
      "Recall an earlier line that starts as the draft does",
      () => history.move(-1, true),
      () => draft.atEdge("top"),
    ),
    bind(
      "recall_next",
      ["down"],
      "Recall a later one",
      () => history.move(1, true),
      () => draft.atEdge("bottom"),
    ),
    bind("history", ["ctrl+p", "ctrl+n"], "Walk through all earlier lines", (index) =>
      history.move(index === 0 ? -1 : 1, false),
    ),
  ];
}

function addLine({ router, ui: { draft } }: KeyContext): void {
  const { text, cursor } = draft;
  draft.insert(`\n${router.read(text).mode?.indent?.(text.slice(0, cursor)) ?? ""}`);
}

async function send(context: KeyContext, queued: boolean): Promise<void> {
  const { router, history, keyboard } = context;
  const { draft } = context.ui;
  const before = draft.foldedBeforeCursor;
  if (before.endsWith("\\")) return draft.replaceFrom(before.length - 1, "\n");
  const line = router.read(draft.text);
  const submit = () => {
    draft.take();
    router.send(line, { queued });
    history.remember(line.text);
  };
  const complete = line.mode?.isComplete?.(line.text) ?? true;
  const act = (whole: boolean) => (whole ? submit() : addLine(context));
  if (typeof complete === "boolean") return act(complete);
  await keyboard.holding(withDeadline(complete, COMPLETENESS_WAIT_MS, "").then(act, submit));
}

/**
 * Only prompts are joined: after a `!command`, prose would run as part of its script. A command comes back alone,
 * and only `toEdit`, since after a cancel the user goes straight on typing.
 */
function takeBack({ router, ui }: KeyContext, { toEdit = false } = {}): void {
  const { draft } = ui;
  const lines = router.takeBack();
  if (lines.length === 0) return;
  const isPrompt = (line: string) => !router.read(line).run;
  const prompts = lines.filter(isPrompt);
  let fitting = !draft.text || isPrompt(draft.text) ? prompts : [];
  if (toEdit && !draft.text && prompts.length === 0) fitting = lines.slice(-1);
  if (fitting.length > 0) draft.set([...fitting, draft.text].filter(Boolean).join("\n"));
  const others = lines.filter((line) => !fitting.includes(line)).map((line) => oneLine(line, 40));
  if (others.length > 0) ui.print(`Taken back, and kept for ctrl+p: ${others.join(" · ")}`);
}

function interrupter({ queue, ui, history, flash, quit }: KeyContext, cancel: () => void): () => void {
  let last = { at: -Infinity, presses: 0, needed: 0 };
  return () => {
    const working = queue.busy || ui.dialogs.question !== undefined;
    const repeated = queue.interrupted || (performance.now() - last.at < REPEAT_MS && !(working && last.needed === 2));
    if (!repeated && !working && ui.draft.folded) return history.remember(ui.draft.take());
    last = {
      at: performance.now(),
      presses: repeated ? last.presses + 1 : 1,
      needed: repeated && last.needed ? last.needed : working ? 3 : 2,
    };
    if (last.presses >= last.needed) return quit(130);
    if (queue.interrupted) queue.interrupt({ forceAfterMs: 0 });
    else cancel();
    if (last.presses === last.needed - 1) flash("ctrl+c again quits");
  };
}
