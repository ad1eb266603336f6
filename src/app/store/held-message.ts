import type { Message, StoredMessage } from "../../plugins/api/messages.ts";
import { parseMessage } from "./stored-message.ts";

const HOLDER = Symbol("holder");

/** One getter for all messages: one each would give each a shape of its own, and slow every pass over them. */
const CONTENT: PropertyDescriptor = {
  enumerable: true,
  get(this: { [HOLDER]: HeldMessage }) {
    return this[HOLDER].read();
  },
};

/** Keeps memory level in a long session: what a compaction has cut is read by no one, so it stays on disk alone. */
export class HeldMessage {
  readonly message: StoredMessage;
  private content: Message["content"] | undefined;
  private wasRead = true;

  constructor(
    id: number,
    { content, ...header }: Message,
    private readonly load: (id: number) => string | undefined,
  ) {
    this.content = content;
    this.message = Object.assign(header, { id }) as StoredMessage;
    Object.defineProperty(this.message, HOLDER, { value: this });
    Object.defineProperty(this.message, "content", CONTENT);
  }

  read(): Message["content"] {
    this.wasRead = true;
    this.content ??= parseMessage(this.load(this.message.id))?.content ?? [];
    return this.content;
  }

  /** Drops the content from memory unless it was read since the last call. Reading it again loads it. */
  releaseIfUnread(): void {
    if (!this.wasRead) this.content = undefined;
    this.wasRead = false;
  }
}
