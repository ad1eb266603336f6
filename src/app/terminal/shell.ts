import { setTimeout as sleep } from "node:timers/promises";
import { plural } from "../../kit/format.ts";
import type { SessionEvent } from "../../plugins/api/events.ts";
import { topics } from "../../plugins/api/topics.ts";
import type { Mouse } from "../../plugins/api/view.ts";
import { providedPalettes } from "../../plugins/palettes.ts";
import { createTheme, type Palette, THEME_NAMES, type ThemeName } from "../../theme.ts";
import { firstFacts, header } from "../commands/status.ts";
import { earlierEvents, isPrompt } from "../session/replay.ts";
import type { Session } from "../session/session.ts";
import { Backlog } from "./backlog.ts";
import { CompletionList, commandCompleter } from "./completion.ts";
import { draftHighlighter } from "./draft-highlighter.ts";
import { CONTINUED } from "./draw-block.ts";
import { Follower } from "./follow.ts";
import { TerminalFrontend } from "./frontend.ts";
import { PromptHistory } from "./history.ts";
import { Keyboard } from "./keyboard.ts";
import { withLinks } from "./links.ts";
import { LiveRegion } from "./live.ts";
import type { Screen } from "./screen.ts";
import { shellKeys } from "./shell-keys.ts";
import { StatusRow } from "./status-row.ts";

const LONG_TURN_MS = 20_000;
const REPLAYED_TURNS = 10;
/** The turns before those, which `ui.loadEarlier` adds to the list of blocks. */
const LISTED_TURNS = 100;
/** How long an exit waits for the terminal to tell its background. Over a slow link that comes later, and still counts. */
const BACKGROUND_WAIT_MS = 300;

/** Connects a session to the screen, which until now had only its editor. */
export class Shell {
  readonly ui: TerminalFrontend;
  readonly history: PromptHistory;
  /** What the user sent while the session was loading. */
  readonly earlyLines: readonly string[];
  /** Settles once the terminal has told its background, or has had its time to. */
  readonly colorsKnown: Promise<void>;
  readonly backlog = new Backlog();
  private readonly follower: Follower;
  private readonly status: StatusRow;
  private background: number | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly session: Session,
    private readonly quit: (code: number) => void,
  ) {
    const { host, parts } = session;
    const { registry, router, queue } = parts;
    const ui = new TerminalFrontend(screen, session, parts);
    const completion = new CompletionList(screen, parts);
    const keyboard = new Keyboard(parts, ui, completion);
    const history = new PromptHistory(screen.editor, parts.sessionStore, parts.log);
    this.ui = ui;
    this.history = history;
    this.follower = new Follower(ui);
    this.status = new StatusRow(session, parts, ui);
    const live = new LiveRegion(session, parts, ui, completion, this.status);

    this.applySettings();
    this.colorsKnown = Promise.race([this.askForBackground(), sleep(BACKGROUND_WAIT_MS)]);
    host.provided(topics.themes, () => this.applySettings());
    session.on((event) => this.follow(event));
    screen.editor.highlight = draftHighlighter(router, ui);
    host.ui.complete(commandCompleter(registry));
    const flash = (text: string) => this.status.flash(text);
    for (const binding of shellKeys({ session, router, queue, ui, history, keyboard, quit, flash }))
      host.ui.key(binding);
    this.earlyLines = screen.drive({
      rows: () => {
        screen.terminal.setModes({ mouse: session.status.ready && registry.all("mouse").length > 0 });
        return live.rows();
      },
      key: (key) => keyboard.key(key),
      mouse: (mouse) => void this.onMouse(mouse),
    });
  }

  /** The first screen. It waits for the plugins, which may draw it and add to it. */
  greet(): void {
    const { parts } = this.session;
    const { theme } = parts.settings.shell;
    const { transcript } = this.ui;
    transcript.close(transcript.open({ kind: "note", topic: topics.header.name, ...header(parts.host) }));
    const facts = firstFacts(parts);
    if (facts) this.ui.print(facts, "note", CONTINUED);
    if (!this.paletteFor(theme)) parts.dispatcher.problem("warning", `No plugin that is on has the theme ${theme}.`);
  }

  /** Draws the last turns of a resumed conversation. */
  replay(): void {
    const { id, name = id, messages } = this.session.host.session;
    const turns = messages.filter(isPrompt).length;
    const earlier = turns > REPLAYED_TURNS ? `, the last ${REPLAYED_TURNS} below` : "";
    const { conversations, registry } = this.session.parts;
    const undrawn = earlierEvents(conversations.current, registry, { shownTurns: REPLAYED_TURNS, turns: LISTED_TURNS });
    this.backlog.add(() => {
      this.ui.print(`Resumed session ${name}: ${plural(turns, "turn")}${earlier}.`);
      this.ui.noteEarlier(() => undrawn().filter((event) => this.isShown(event)));
    });
    const events = this.session.replay({ turns: REPLAYED_TURNS }).flatMap(lineByLine);
    this.backlog.addMany(events.map((event) => () => this.draw(event)));
  }

  private draw(event: SessionEvent): void {
    if (this.isShown(event)) this.follower.draw(event);
  }

  private isShown(event: SessionEvent): boolean {
    return event.type !== "reasoning" || this.session.parts.settings.shell.show_reasoning;
  }

  private follow(event: SessionEvent): void {
    this.backlog.add(() => this.draw(event));
    this.status.follow(event);
    if (event.type === "quit") this.quit(0);
    if (event.type === "setting") this.applySettings();
    // At start-up the replay waits until the plugins have begun their session.
    if (event.type === "conversation" && event.reason === "resume" && this.session.status.started) this.replay();
    if (event.type !== "turn_end") return;
    this.screen.paint();
    if (event.durationMs >= LONG_TURN_MS && event.outcome !== "cancelled") this.ui.bell(event.reason ?? event.reply);
  }

  private applySettings(): void {
    const { screen } = this;
    const { theme, hyperlinks, extended_keys, hardware_cursor, terminal_reflows } = this.session.parts.settings.shell;
    const { depth } = screen.theme;
    const locate = (path: string) => this.session.host.roots.named(path);
    screen.theme = createTheme(this.paletteFor(theme) ?? "auto", depth, this.background);
    // A terminal with so few colours is old enough to print the sequence.
    screen.compositor.decorate =
      hyperlinks && depth >= 8 ? (row) => withLinks(row, screen.terminal.columns, locate) : String;
    screen.terminal.setModes({ extendedKeys: extended_keys });
    Object.assign(screen.compositor.options, { hardwareCursor: hardware_cursor, reflows: terminal_reflows });
  }

  /** Undefined for a plugin's theme that is not provided now. */
  private paletteFor(name: string): ThemeName | Palette | undefined {
    return THEME_NAMES.find((own) => own === name) ?? providedPalettes(this.session.parts.registry).get(name);
  }

  /** Tints are mixed from it. Each channel comes with one to four hexadecimal digits. */
  private async askForBackground(): Promise<void> {
    if (this.screen.theme.depth < 8) return;
    this.screen.terminal.write("\x1b]11;?\x1b\\");
    const reply = await this.screen.input.expect(/^\x1b\]11;/, Infinity);
    const channels = /rgba?:([\da-f]+)\/([\da-f]+)\/([\da-f]+)/i.exec(reply ?? "")?.slice(1);
    if (!channels) return;
    this.background = Number.parseInt(channels.map((digits) => digits.repeat(2).slice(0, 2)).join(""), 16);
    this.applySettings();
    this.screen.redraw();
  }

  private async onMouse(mouse: Mouse): Promise<void> {
    const { ui, screen } = this;
    const { registry, dispatcher } = this.session.parts;
    if (ui.dialogs.view) return ui.dialogs.viewMouse(mouse);
    // Only the terminal knows which row of the screen the live region is on.
    const cursorRow = Number((await ui.query("\x1b[6n", /^\x1b\[\d+;\d+R$/))?.match(/\d+/)?.[0]) - 1;
    const block = ui.transcript.blockAbove(cursorRow - screen.compositor.rowsAboveCursor - mouse.row);
    for (const { owner, value } of registry.all("mouse"))
      dispatcher.guard(owner, "the mouse", () => value(mouse, block));
  }
}

/** A stored reply is one event, which could take long to draw. */
function lineByLine(event: SessionEvent): SessionEvent[] {
  if (event.type !== "text" && event.type !== "reasoning") return [event];
  return event.text.split(/(?<=\n)/).map((text) => ({ ...event, text }));
}
