import { createHmac, randomUUID } from "node:crypto";
import type { JsonObject } from "clai";
import type { Dealer, Subscriber } from "zeromq";
import { address, type Connection } from "./connections.ts";
import type { Zeromq } from "./requirements.ts";

const DELIMITER = "<IDS|MSG>";
/** For one output. ZeroMQ hangs up on a larger one before it holds any of it. */
export const MAX_OUTPUT_BYTES = 32 * 1024 * 1024;

export type Channel = "shell" | "control" | "stdin";

export interface Message {
  readonly type: string;
  readonly header: JsonObject;
  /** The id of the request that caused it. */
  readonly parent: string | undefined;
  readonly content: JsonObject;
}

export interface Listener {
  message(message: Message): void;
  disconnected(): void;
  /** The channel of outputs broke and is being opened again. What the kernel publishes meanwhile is lost. */
  deafened(): void;
  failed(error: unknown): void;
}

/** Jupyter's messages, framed and signed, over ZeroMQ. */
export class Wire {
  /** Until then the kernel does not know where to send a cell's questions, and drops them. */
  readonly takesInput: Promise<unknown>;
  private readonly session = randomUUID();
  private readonly dealers: Readonly<Record<Channel, Dealer>>;
  private readonly iopub: Subscriber;
  private sending: Promise<unknown> = Promise.resolve();

  constructor(
    zeromq: Zeromq,
    private readonly connection: Connection,
    private readonly listener: Listener,
  ) {
    // The kernel finds our stdin socket by the id of our shell socket.
    const dealer = () => new zeromq.Dealer({ linger: 0, routingId: this.session });
    this.dealers = { shell: dealer(), control: dealer(), stdin: dealer() };
    this.dealers.shell.events.on("disconnect", () => listener.disconnected());
    this.takesInput = new Promise((resolve) => this.dealers.stdin.events.on("handshake", resolve));
    // With no high-water mark, a burst of output cannot push out the message that says that a cell is done.
    this.iopub = new zeromq.Subscriber({ linger: 0, receiveHighWaterMark: 0, maxMessageSize: MAX_OUTPUT_BYTES });
    this.iopub.subscribe();
    this.iopub.events.on("disconnect", () => this.listenAgain());
    for (const [name, socket] of Object.entries({ ...this.dealers, iopub: this.iopub })) {
      socket.connect(address(connection, connection[`${name as Channel | "iopub"}_port`]));
      this.receive(socket).catch(listener.failed);
    }
  }

  /** Returns the message's id. */
  send(channel: Channel, type: string, content: JsonObject, parent: JsonObject = {}): string {
    const id = randomUUID();
    const header = {
      msg_id: id,
      msg_type: type,
      session: this.session,
      username: "clai",
      date: new Date(),
      version: "5.3",
    };
    const parts = [header, parent, {}, content].map((part) => JSON.stringify(part));
    // A socket takes one send at a time.
    this.sending = this.sending
      .then(() => this.dealers[channel].send([DELIMITER, this.sign(parts), ...parts]))
      .catch(this.listener.failed);
    return id;
  }

  close(): void {
    for (const socket of [...Object.values(this.dealers), this.iopub]) socket.close();
  }

  /** ZeroMQ does not go back to a peer that it hung up on. */
  private listenAgain(): void {
    if (this.iopub.closed) return;
    const endpoint = address(this.connection, this.connection.iopub_port);
    this.iopub.disconnect(endpoint);
    this.iopub.connect(endpoint);
    this.listener.deafened();
  }

  private async receive(socket: Dealer | Subscriber): Promise<void> {
    for await (const frames of socket) {
      const start = frames.findIndex((frame) => frame.toString() === DELIMITER) + 1;
      const parts = frames.slice(start + 1, start + 5);
      if (start === 0 || frames[start]?.toString() !== this.sign(parts)) continue;
      try {
        const [header, parent, , content] = parts.map((part) => JSON.parse(part.toString()));
        this.listener.message({ type: header.msg_type, header, parent: parent.msg_id, content });
      } catch (error) {
        this.listener.failed(error);
      }
    }
  }

  private sign(parts: readonly (string | Buffer)[]): string {
    const { key, signature_scheme } = this.connection;
    if (!key) return "";
    const hmac = createHmac(signature_scheme.replace("hmac-", ""), key);
    for (const part of parts) hmac.update(part);
    return hmac.digest("hex");
  }
}
