import { formatBytes, type JsonObject, onAbort, type PluginHost, unlessAborted, withDeadline } from "clai";
import { findKernel, type LiveKernel } from "./connections.ts";
import { launch, type OwnKernel } from "./launch.ts";
import { type Output, outputOf } from "./outputs.ts";
import { loadZeromq, type Zeromq } from "./requirements.ts";
import { MAX_OUTPUT_BYTES, type Message, Wire } from "./wire.ts";

const START_LIMIT_MS = 60_000;
const GREET_EVERY_MS = 250;
const REPLY_LIMIT_MS = 1000;
const SHUTDOWN_LIMIT_MS = 2000;
const END_OF_INPUT = "\x04";

export interface Execution {
  readonly code: string;
  /** Counts as one of the user's cells: `In`, `Out` and `_` take it in. */
  readonly history?: boolean;
  /** Interrupts it. */
  readonly signal?: AbortSignal;
  output(output: Output): void;
  /** Answers `input()`. Undefined is the end of input. */
  input?(prompt: string, secret: boolean): Promise<string | undefined>;
}

/** A client of one kernel: our own, or one that we joined and so never end. */
export class Kernel {
  private readonly life = new AbortController();
  /** Aborts, with the reason, when the kernel dies or we let go of it. */
  readonly gone = this.life.signal;
  private readonly waiting = new Map<string, (message: Message) => void>();
  /** For each cell under way, what to do when its outputs stop arriving. */
  private readonly onDeafened = new Map<string, () => void>();
  private readonly wire: Wire;
  private lastCell: Promise<void> = Promise.resolve();

  private constructor(
    private readonly host: PluginHost,
    zeromq: Zeromq,
    readonly name: string,
    { connection }: LiveKernel,
    readonly own?: OwnKernel,
  ) {
    const died = (why: string) => this.end(new Error(`The kernel died (${why}). /python starts again.`));
    this.wire = new Wire(zeromq, connection, {
      message: (message) => this.waiting.get(message.parent ?? "")?.(message),
      // Our own kernel's exit says more.
      disconnected: () => own || died("its connection closed"),
      deafened: () => {
        for (const handle of this.onDeafened.values()) handle();
      },
      failed: host.log,
    });
    void own?.ended.then(died);
  }

  /** Joins the kernel of this name, or starts one. It answers once `ready` has settled. */
  static async open(host: PluginHost, name: string | undefined): Promise<Kernel> {
    const zeromq = await loadZeromq(host);
    const own = name ? undefined : await launch(host);
    const live = own ?? (await findKernel(host, name ?? ""));
    return new Kernel(host, zeromq, live.name, live, own);
  }

  /** It is starting, or a cell of ours is running, so a request would have to wait. */
  get busy(): boolean {
    return this.waiting.size > 0;
  }

  /** A new subscriber misses what is published before it is known, so this asks until it hears something. */
  async ready(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const greetings: string[] = [];
    const heard = new Promise<void>((resolve) => {
      const greet = () => {
        const id = this.wire.send("shell", "kernel_info_request", {});
        greetings.push(id);
        this.waiting.set(id, ({ type }) => type === "status" && resolve());
      };
      timer = setInterval(greet, GREET_EVERY_MS);
      greet();
    });
    try {
      await withDeadline(
        unlessAborted(Promise.all([heard, this.wire.takesInput]), this.gone),
        START_LIMIT_MS,
        `Kernel ${this.name} does not answer. It may be busy; /python tries again.`,
      );
    } finally {
      clearInterval(timer);
      for (const id of greetings) this.waiting.delete(id);
    }
  }

  /** Asks something quick, such as `complete`. Undefined when no answer comes in time. */
  ask(what: string, content: JsonObject, limitMs: number): Promise<JsonObject | undefined> {
    return this.request(what, content, AbortSignal.timeout(limitMs)).catch(() => undefined);
  }

  /** Runs code to its end, and returns the kernel's reply. Throws if the kernel dies. */
  execute(execution: Execution): Promise<JsonObject> {
    // Code waits here for a cell that outlived its interrupt, since what the kernel has queued cannot be taken back.
    const before = this.lastCell;
    const running = unlessAborted(before, execution.signal ?? this.gone).then(() => this.run(execution));
    this.lastCell = Promise.allSettled([before, running]).then(() => {});
    return running;
  }

  private async request(what: string, content: JsonObject, signal = this.gone): Promise<JsonObject> {
    const id = this.wire.send("shell", `${what}_request`, content);
    const reply = new Promise<JsonObject>((resolve) =>
      this.waiting.set(id, (message) => message.type === `${what}_reply` && resolve(message.content)),
    );
    try {
      return await unlessAborted(unlessAborted(reply, this.gone), signal);
    } finally {
      this.waiting.delete(id);
    }
  }

  private async run({ code, history = false, signal, output, input }: Execution): Promise<JsonObject> {
    this.gone.throwIfAborted();
    // Another client's cell may be running. The kernel takes requests in order, so it answers this one after that.
    await this.request("kernel_info", {}, signal);
    signal?.throwIfAborted();
    const request = { code, silent: false, store_history: history, allow_stdin: true, stop_on_error: false };
    const id = this.wire.send("shell", "execute_request", { ...request, user_expressions: {} });
    let stopListening = () => {};
    let replied = (_content: JsonObject) => {};
    const reply = new Promise<JsonObject>((resolve) => {
      replied = resolve;
    });
    const answer = async ({ content, header }: Message) => {
      const value = await input?.(String(content.prompt), content.password === true).catch(this.host.log);
      if (this.waiting.has(id) && !signal?.aborted)
        this.wire.send("stdin", "input_reply", { value: value ?? END_OF_INPUT }, header);
    };
    const idle = new Promise<void>((resolve) =>
      this.waiting.set(id, (message) => {
        const { type, content } = message;
        // Not sooner: until then, what runs in a shared kernel is someone else's.
        if (type === "execute_input") stopListening = onAbort(signal, () => this.interrupt());
        else if (type === "input_request") void answer(message);
        else if (type === "execute_reply") replied(content);
        else if (type === "status" && content.execution_state === "idle") resolve();
        const made = outputOf(message);
        if (made) output(made);
      }),
    );
    // The message that says that the cell is done may be among those lost, but the reply comes another way.
    const deafened = new Promise<void>((resolve) => this.onDeafened.set(id, resolve));
    try {
      if (await unlessAborted(Promise.race([idle.then(() => false), deafened.then(() => true)]), this.gone)) {
        await unlessAborted(Promise.race([idle, reply]), this.gone);
        stopListening();
        await this.ready();
        output(outputTooLarge());
      }
      stopListening();
      // An interrupt that lands in the kernel's own code leaves the request with no reply.
      return await withDeadline(reply, REPLY_LIMIT_MS, "").catch(() => ({}));
    } finally {
      stopListening();
      this.waiting.delete(id);
      this.onDeafened.delete(id);
    }
  }

  async close(): Promise<void> {
    if (this.own && !this.busy && !this.gone.aborted) {
      // Unlike a signal, this lets Python flush its files and run its exit handlers.
      this.wire.send("control", "shutdown_request", { restart: false });
      await withDeadline(this.own.ended, SHUTDOWN_LIMIT_MS, "").catch(() => {});
    }
    this.end(new Error("The kernel was closed."));
    await this.own?.child.stop();
    await this.own?.ended;
  }

  private interrupt(): void {
    if (this.own) this.own.child.kill("SIGINT");
    else this.wire.send("control", "interrupt_request", {});
  }

  private end(reason: Error): void {
    if (this.gone.aborted) return;
    this.wire.close();
    this.life.abort(reason);
  }
}

function outputTooLarge(): Output {
  const evalue = `An output was over ${formatBytes(MAX_OUTPUT_BYTES)}, and was dropped with those close behind it. The cell ran on.`;
  return { output_type: "error", ename: "OutputTooLarge", evalue, traceback: [] };
}
