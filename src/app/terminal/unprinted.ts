import { inSlices } from "../../kit/slices.ts";
import type { SessionEvent } from "../../plugins/api/events.ts";
import type { BlockKind } from "../../plugins/api/view.ts";
import type { Theme } from "../../theme.ts";
import { MARKDOWN, TEXT } from "../session/blocks.ts";
import { REASONING } from "./draw-block.ts";
import { Follower } from "./follow.ts";
import type { Content, Entry } from "./transcript.ts";

/** The blocks that events would make, with nothing drawn. Their turns count from 0, and they have no ids yet. */
export async function unprintedBlocks(events: readonly SessionEvent[], theme: Theme): Promise<Entry[]> {
  const transcript = new Unprinted();
  const print = (source: string, kind: BlockKind = "note") =>
    transcript.close(transcript.open({ kind, topic: TEXT, data: null, source }));
  const follower = new Follower({ transcript, theme, print });
  await inSlices(events, (event) => follower.draw(event));
  transcript.endStream("reply");
  return transcript.blocks;
}

class Unprinted {
  readonly blocks: Entry[] = [];
  turn = 0;
  private streaming: Entry | undefined;

  open(content: Content): Entry {
    return { ...content, id: 0, turn: this.turn, open: true };
  }

  update(entry: Entry, change: Partial<Content>): void {
    Object.assign(entry, change);
  }

  close(entry: Entry): void {
    entry.open = false;
    this.blocks.push(entry);
  }

  stream(kind: "text" | "reasoning", text: string): void {
    const topic = kind === "text" ? MARKDOWN : REASONING;
    if (this.streaming?.topic !== topic) this.endStream("step");
    this.streaming ??= this.open({ kind: "step", topic, data: null, source: "" });
    this.streaming.source += text;
  }

  endStream(kind: "step" | "reply"): boolean {
    const { streaming } = this;
    if (!streaming) return false;
    if (streaming.topic === MARKDOWN) streaming.kind = kind;
    this.close(streaming);
    this.streaming = undefined;
    return true;
  }
}
