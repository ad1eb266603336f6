import { spawn } from "node:child_process";
import { once } from "node:events";
import type { z } from "zod";
import { oneLine } from "../../kit/clip.ts";
import { plainText } from "../../kit/controls.ts";
import { messageOf } from "../../kit/errors.ts";
import { MenuRunner } from "../../menus/runner.ts";
import type { Answer, Menu, Question } from "../../plugins/api/dialogs.ts";
import type { SessionEvent } from "../../plugins/api/events.ts";
import type { Permission, Permit } from "../../plugins/api/gate.ts";
import type { JsonObject } from "../../plugins/api/messages.ts";
import type { Block, BlockKind, FullScreenControl, FullScreenView } from "../../plugins/api/view.ts";
import type { Frontend } from "../../plugins/services.ts";
import type { Theme } from "../../theme.ts";
import type { SessionParts } from "../session/assemble.ts";
import { TEXT } from "../session/blocks.ts";
import { confirmWith } from "../session/confirm.ts";
import type { Session } from "../session/session.ts";
import { DialogQueue, type ScreenOptions } from "./dialogs.ts";
import { BlockDrawer, withoutGraphics } from "./draw-block.ts";
import type { Editor } from "./editor.ts";
import type { Screen } from "./screen.ts";
import { type Entry, Transcript } from "./transcript.ts";

/** `host.ui`, on a real terminal. */
export class TerminalFrontend implements Frontend {
  readonly interactive = true;
  readonly draft: Editor;
  readonly drawer: BlockDrawer;
  readonly transcript: Transcript;
  readonly dialogs: DialogQueue;

  readonly attended = true;
  /** A key is being acted on, so a dialog that opens now was asked for. */
  private acting = false;
  private earlier: { previous: Entry; events(): SessionEvent[] } | undefined;

  constructor(
    readonly screen: Screen,
    private readonly session: Pick<Session, "host" | "status">,
    private readonly parts: Pick<SessionParts, "registry" | "dispatcher" | "settings" | "router">,
  ) {
    this.draft = screen.editor;
    this.drawer = new BlockDrawer(parts);
    this.transcript = new Transcript(screen, this.drawer);
    this.dialogs = new DialogQueue(screen, this.drawer.views, parts.dispatcher, () => ({
      // A dialog is expected at start-up, from a key, and from a command that was just typed.
      unexpected: session.status.ready && !this.acting && !session.status.onlyCommand,
      bell: () => this.bell("A question is waiting."),
      command(text) {
        const line = parts.router.read(text);
        if (line.duringTurn) void parts.router.runAtOnce(line);
        return line.duringTurn === true;
      },
    }));
  }

  /** Dialogs that open before the next turn of the event loop are the user's own doing. */
  actOnKey(): void {
    this.acting = true;
    setImmediate(() => {
      this.acting = false;
    });
  }

  get theme(): Theme {
    return this.screen.theme;
  }

  get blocks(): readonly Block[] {
    return this.transcript.blocks;
  }

  get idleMs(): number {
    return this.screen.input.idleMs;
  }

  /** For the terminal's own remarks, which are no part of the session's stream. */
  print(source: string, kind: BlockKind = "note", topic = TEXT): void {
    this.transcript.close(this.transcript.open({ kind, topic, data: null, source }));
  }

  draw(block: Block, { width, expanded, plain }: Parameters<Frontend["draw"]>[1]): string[] {
    const theme = plain ? this.transcript.uncoloured : this.theme;
    return withoutGraphics(this.drawer.draw(block, theme, width, expanded));
  }

  reprint(block: Block, { expanded }: { expanded: boolean }): void {
    this.transcript.print(block, expanded);
  }

  /** Says that these events belong after the block that was printed last. They are asked for only if they are wanted. */
  noteEarlier(events: () => SessionEvent[]): void {
    const previous = this.transcript.blocks.at(-1);
    this.earlier = previous && { previous, events };
  }

  async loadEarlier(): Promise<void> {
    const { earlier } = this;
    this.earlier = undefined;
    if (!earlier) return;
    const { unprintedBlocks } = await import("./unprinted.ts");
    this.transcript.insertAfter(earlier.previous, await unprintedBlocks(earlier.events(), this.theme));
  }

  redraw(): void {
    this.screen.redraw();
  }

  title(text: string): void {
    this.screen.terminal.write(`\x1b]2;${oneLine(plainText(text))}\x07`);
  }

  copy(text: string): void {
    const sequence = `\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`;
    // tmux takes the plain form with `set-clipboard on`, and hands on the wrapped one with `allow-passthrough on`.
    this.screen.terminal.write(this.session.host.env.TMUX ? `${sequence}\x1bPtmux;\x1b${sequence}\x1b\\` : sequence);
  }

  bell(message?: string): void {
    if (!this.parts.settings.shell.bell) return;
    const { TERM_PROGRAM = "", TERM = "" } = this.session.host.env;
    const notifies = message && /iTerm|WezTerm|ghostty|kitty/.test(TERM_PROGRAM + TERM);
    this.screen.terminal.write(`\x07${notifies ? `\x1b]9;clai: ${oneLine(plainText(message))}\x1b\\` : ""}`);
  }

  query(request: string, reply: RegExp): Promise<string | undefined> {
    this.screen.terminal.write(request);
    return this.screen.input.expect(reply);
  }

  async lend(command: string, args: readonly string[]): Promise<number> {
    const launch = await this.session.host.prepareSpawn(command, args);
    this.screen.release();
    try {
      const [code] = await once(spawn(launch.command, launch.args, { ...launch, stdio: "inherit" }), "exit");
      return code ?? 1;
    } catch (error) {
      throw new Error(`Cannot start ${command}: ${messageOf(error)}`);
    } finally {
      this.screen.retake();
    }
  }

  async permit(request: Permission): Promise<Answer<Permit>> {
    return (await import("./permission.ts")).askPermission(this.session.host, request);
  }

  ask(question: Question): Promise<Answer<string>> {
    return this.dialogs.ask(question);
  }

  confirm(prompt: string, options?: Pick<Question, "show" | "signal">): Promise<Answer<boolean>> {
    return confirmWith(this, prompt, options);
  }

  fullScreen<Result>(
    build: (control: FullScreenControl<Result>) => FullScreenView,
    options?: ScreenOptions,
  ): Promise<Answer<Result>> {
    return this.dialogs.fullScreen(build, options);
  }

  async menu<Value>(menu: Menu<Value>): Promise<Answer<Value>> {
    const answer = await this.fullScreen<{ value: Value } | undefined>(
      ({ close, redraw }) => new MenuRunner(menu, close, redraw),
      menu,
    );
    return answer.status === "answered" && answer.value
      ? { status: "answered", value: answer.value.value }
      : { status: "cancelled" };
  }

  async form<Schema extends z.ZodObject>(
    title: string,
    schema: Schema,
    initial?: JsonObject,
  ): Promise<Answer<z.output<Schema>>> {
    return (await import("../../menus/form.ts")).runForm(this, title, schema, initial);
  }
}
