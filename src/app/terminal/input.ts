import { StdinBuffer } from "@mariozechner/pi-tui/dist/stdin-buffer.js";
import { now } from "../../kit/clock.ts";
import type { Key, Mouse } from "../../plugins/api/view.ts";
import { decodeKey, decodeMouse } from "./decode-key.ts";

const [PASTE_START, PASTE_END] = ["\x1b[200~", "\x1b[201~"];
/** A paste whose end never comes must not swallow the keyboard. */
const PASTE_SILENCE_MS = 2000;
const QUERY_WAIT_MS = 300;
/** The start of the terminal's answer about a colour. No key sends this, so its end can be waited for. */
const UNFINISHED_COLOUR = /\x1b\]\d+;[\w:/]{0,24}\x1b?$/;

/** Turns the terminal's bytes into keys, pastes, mouse events and replies to queries. */
export class Input {
  private lastKeyAt = now();
  private readonly buffer = new StdinBuffer();
  private readonly queries = new Set<(sequence: string) => boolean>();
  private paste: { chunks: string[]; tail: string; timer: NodeJS.Timeout } | undefined;
  private highSurrogate = "";
  private unfinished = "";

  constructor(private readonly handlers: { key(key: Key): void; mouse(mouse: Mouse): void }) {
    this.buffer.on("data", (sequence) => this.sequence(sequence));
  }

  /** The time since the last key. */
  get idleMs(): number {
    return now() - this.lastKeyAt;
  }

  /** Pastes are gathered here, since pi-tui's buffer takes quadratic time on a large one. */
  feed(read: string): void {
    if (this.paste) return this.feedPaste(this.paste, read);
    // pi-tui's buffer gives up on a sequence after 10 ms, and the rest would be typed into the editor.
    const joined = this.unfinished + read;
    this.unfinished = joined.includes(PASTE_START) ? "" : (UNFINISHED_COLOUR.exec(joined)?.[0] ?? "");
    const data = joined.slice(0, joined.length - this.unfinished.length);
    const held = this.buffer.getBuffer();
    const start = (held + data).indexOf(PASTE_START);
    if (start < 0) return void (data && this.buffer.process(data));
    this.buffer.clear();
    this.buffer.process((held + data).slice(0, start));
    this.paste = { chunks: [], tail: "", timer: setTimeout(() => this.feed(PASTE_END), PASTE_SILENCE_MS) };
    this.feedPaste(this.paste, (held + data).slice(start + PASTE_START.length));
  }

  /** The next sequence that matches, or undefined if none comes in time. */
  expect(reply: RegExp, waitMs = QUERY_WAIT_MS): Promise<string | undefined> {
    return new Promise((resolve) => {
      const settle = (sequence?: string) => {
        clearTimeout(timer);
        resolve(sequence);
        return this.queries.delete(take);
      };
      const take = (sequence: string) => reply.test(sequence) && settle(sequence);
      const timer = waitMs === Infinity ? undefined : setTimeout(settle, waitMs);
      this.queries.add(take);
    });
  }

  private feedPaste(paste: NonNullable<Input["paste"]>, data: string): void {
    const text = paste.tail + data;
    const end = text.indexOf(PASTE_END);
    if (end < 0) {
      // The end marker may be split over two reads.
      paste.chunks.push(text.slice(0, -PASTE_END.length));
      paste.tail = text.slice(-PASTE_END.length);
      paste.timer.refresh();
      return;
    }
    clearTimeout(paste.timer);
    this.paste = undefined;
    // With extended keys on, tmux sends a pasted line feed as the key ctrl+j.
    const pasted = (paste.chunks.join("") + text.slice(0, end)).replace(/\r\n?|\x1b\[(106;5u|27;5;106~)/g, "\n");
    this.emit({ name: "paste", text: pasted });
    this.feed(text.slice(end + PASTE_END.length));
  }

  private sequence(sequence: string): void {
    // pi-tui splits by UTF-16 unit.
    const whole = this.highSurrogate + sequence;
    this.highSurrogate = /^[\ud800-\udbff]$/.test(sequence) ? sequence : "";
    if (!sequence || this.highSurrogate || [...this.queries].some((take) => take(sequence))) return;
    const mouse = decodeMouse(sequence);
    const key = mouse ? undefined : decodeKey(whole.toWellFormed());
    if (mouse) this.handlers.mouse(mouse);
    if (key) this.emit(key);
  }

  private emit(key: Key): void {
    this.handlers.key(key);
    this.lastKeyAt = now();
  }
}
