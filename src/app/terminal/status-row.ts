import { oneLine } from "../../kit/clip.ts";
import { plainText } from "../../kit/controls.ts";
import { formatBytes, formatCount, formatDuration } from "../../kit/format.ts";
import { textWidth } from "../../kit/width.ts";
import type { SessionEvent } from "../../plugins/api/events.ts";
import type { Run } from "../../plugins/api/run.ts";
import { shown, type Topic, type TopicData, topics } from "../../plugins/api/topics.ts";
import type { View } from "../../plugins/api/view.ts";
import type { Theme } from "../../theme.ts";
import type { SessionParts } from "../session/assemble.ts";
import type { Session } from "../session/session.ts";
import { withoutGraphics } from "./draw-block.ts";
import type { TerminalFrontend } from "./frontend.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const TICK_MS = 120;
const FLASH_MS = 2000;
/** A shorter call is over too soon to be worth a notice. */
const LONG_CALL_CHARACTERS = 300;
const GAUGE_CELLS = 5;
const NEARLY_FULL = 0.8;
const PRIORITY = { chip: 50, model: 60, gauge: 70, timer: 80, alarm: 100 };
const SEPARATOR = " · ";

interface Item {
  readonly text: string | false | undefined;
  readonly priority: number;
}

/** The last row: whether clai works, the plugins' chips, the model and the window. */
export class StatusRow {
  private retry: { until: number; label: string } | undefined;
  private working: { since: number; timer: NodeJS.Timeout } | undefined;
  /** The running turn, which a plugin may have moved to another model than the session's. */
  private turn: Run | undefined;
  private thinking = false;
  private draft: TopicData<typeof topics.callDrafts> | undefined;
  private flashed = { text: "", until: 0 };

  constructor(
    private readonly session: Pick<Session, "host" | "status">,
    private readonly parts: Pick<SessionParts, "registry" | "dispatcher" | "settings">,
    private readonly ui: TerminalFrontend,
  ) {
    session.host.on("before_model_request", ({ run }) => {
      if (run.kind === "turn") this.turn = run;
    });
    session.host.on(topics.callDrafts, (draft) => {
      if (draft.run.kind !== "turn") return;
      this.draft = draft;
      this.thinking = false;
    });
  }

  follow(event: SessionEvent): void {
    if (["reasoning", "text", "step_end", "turn_end"].includes(event.type)) this.thinking = event.type === "reasoning";
    if (["text", "step_end", "retry", "turn_end"].includes(event.type)) this.draft = undefined;
    if (event.type === "turn_end") this.retry = undefined;
    if (event.type === "turn_end" || (event.type === "setting" && event.key === "model")) this.turn = undefined;
    if (event.type !== "retry") return;
    this.retry = { until: performance.now() + event.waitMs, label: `retry ${event.attempt}/${event.attempts}` };
  }

  flash(text: string): void {
    this.flashed = { text, until: performance.now() + FLASH_MS };
    setTimeout(() => this.ui.redraw(), FLASH_MS + 1).unref();
  }

  draw(view: View): string[] {
    const { theme, dialogs } = this.ui;
    const { started, ready } = this.session.status;
    this.tickWhile(this.session.host.session.busy && !dialogs.question);
    if (!started || (!ready && !dialogs.question)) return [theme.muted("  starting…")];
    const chips = this.chips();
    const items = [
      ...this.alarms(),
      ...chips.filter(({ priority }) => priority >= PRIORITY.chip),
      ...this.modelItems(),
      ...chips.filter(({ priority }) => priority < PRIORITY.chip),
      { text: this.timer(), priority: PRIORITY.timer },
    ];
    const present = items.flatMap(({ text, priority }) => (text ? [{ text, priority }] : []));
    return this.through(topics.statusRow, { mark: this.mark(view), items: present }, view, ({ mark, items }) => {
      return `${mark} ${fitting(items, view.width - textWidth(mark) - 1).join(theme.muted(SEPARATOR))}`;
    });
  }

  private through<Data>(topic: Topic<Data>, data: Data, view: View, own: (data: Data) => string): string[] {
    return withoutGraphics(this.ui.drawer.chained(shown(topic, data), view, (given) => [own(given as Data)]));
  }

  /** An idle clai has no timer running. */
  private tickWhile(working: boolean): void {
    if (working) {
      this.working ??= { since: performance.now(), timer: setInterval(() => this.ui.redraw(), TICK_MS).unref() };
      // Any frame turns the spinner, so a stream needs none of its own.
      this.working.timer.refresh();
    } else {
      clearInterval(this.working?.timer);
      this.working = undefined;
    }
  }

  private mark(view: View): string {
    const { theme, dialogs } = this.ui;
    if (!this.working) return dialogs.question ? theme.warning("?") : theme.success("●");
    const state = { elapsedMs: performance.now() - this.working.since, thinking: this.thinking };
    const [mark = ""] = this.through(topics.spinner, state, view, ({ elapsedMs, thinking }) => {
      const frame = theme.accent(SPINNER.charAt(Math.floor(elapsedMs / TICK_MS) % SPINNER.length));
      return thinking && !this.parts.settings.shell.show_reasoning ? `${frame} ${theme.thinking("thinking")}` : frame;
    });
    return mark;
  }

  private alarms(): Item[] {
    const { retry, flashed, draft } = this;
    const { theme } = this.ui;
    const now = performance.now();
    return [
      now < flashed.until && theme.warning(flashed.text),
      retry && retry.until > now && theme.warning(`${retry.label} in ${Math.ceil((retry.until - now) / 1000)}s`),
      draft &&
        draft.characters >= LONG_CALL_CHARACTERS &&
        theme.accent(`writing ${oneLine(plainText(draft.name), 30)}, ${formatBytes(draft.characters)}`),
      this.session.status.ungated && theme.error("no gate"),
    ].map((text) => ({ text, priority: PRIORITY.alarm }));
  }

  /** The last plugin's come first, since the gate is last. */
  private chips(): Item[] {
    const { registry, dispatcher } = this.parts;
    return registry
      .all("chip")
      .toReversed()
      .map((chip) => ({
        text: dispatcher.guardFrame(chip, "a chip", ({ draw }) => String(draw(this.ui.theme) || "")),
        priority: chip.value.priority ?? PRIORITY.chip,
      }));
  }

  private modelItems(): Item[] {
    const { theme } = this.ui;
    const { effort } = this.parts.settings.shell;
    const { model: chosen, contextTokens, contextWindow } = this.session.host.session;
    const model = this.turn?.model ?? chosen;
    if (!model) return [{ text: theme.warning("no model"), priority: PRIORITY.alarm }];
    const window = model.id === chosen?.id ? contextWindow : model.contextWindow;
    return [
      { text: plainText(model.name) + theme.muted(effort ? ` ${effort}` : ""), priority: PRIORITY.model },
      { text: gauge(contextTokens, window, theme), priority: PRIORITY.gauge },
    ];
  }

  private timer(): string | undefined {
    if (!this.working) return undefined;
    const seconds = Math.floor((performance.now() - this.working.since) / 1000);
    return this.ui.theme.muted(
      this.session.status.stopping ? "stopping…" : `${formatDuration(seconds * 1000)}, esc stops`,
    );
  }
}

function gauge(tokens: number, window: number | undefined, theme: Theme): string {
  if (!window) return theme.muted(`${formatCount(tokens)} tokens`);
  const share = tokens / window;
  const full = Math.min(GAUGE_CELLS, Math.ceil(share * GAUGE_CELLS - 0.25));
  const paint = share < NEARLY_FULL ? theme.info : theme.warning;
  const rest = `${"─".repeat(GAUGE_CELLS - full)} ${Math.round(100 * share)}% of ${formatCount(window)}`;
  return paint("━".repeat(full)) + theme.muted(rest);
}

/** The texts that fit, in their order. Of equal priorities, the later one goes first. */
function fitting(items: TopicData<typeof topics.statusRow>["items"], width: number): string[] {
  const kept = [...items];
  const widthOf = () => kept.reduce((sum, { text }) => sum + textWidth(text) + SEPARATOR.length, -SEPARATOR.length);
  while (kept.length > 1 && widthOf() > width) {
    const lowest = Math.min(...kept.map(({ priority }) => priority));
    kept.splice(
      kept.findLastIndex(({ priority }) => priority === lowest),
      1,
    );
  }
  return kept.map(({ text }) => text);
}
