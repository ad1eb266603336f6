import { setImmediate as nextTurn } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { type AssistantPart, type Hooks, type Message, type PluginHost, type ToolSpec, textOf, topics } from "clai";
import type { Redactor } from "./redactor.ts";
import { mapStrings } from "./strings.ts";

/** How long the first pass over a long history may hold up the screen. */
const SLICE_MS = 20;

/** Cleans what is about to be sent. The stored conversation, and what the user sees, keep the real values. */
export class RequestCleaner {
  private readonly cleaned = new WeakMap<Message, Message>();
  private readonly specs = new WeakMap<ToolSpec, ToolSpec>();
  private system = { raw: "", clean: "" };

  constructor(
    private readonly host: PluginHost,
    private readonly redactor: Redactor,
    private readonly refuse: boolean,
  ) {}

  async clean(event: Hooks["before_model_request"]): Promise<void> {
    if (this.system.raw !== event.system)
      this.system = { raw: event.system, clean: this.redactor.redact(event.system) };
    event.system = this.system.clean;
    event.tools = event.tools.map((spec) => this.redactSpec(spec));
    const withheld = new Set<string>();
    let pauseAt = performance.now() + SLICE_MS;
    for (const message of event.messages) {
      if (this.cleaned.has(message)) continue;
      this.cleaned.set(message, this.withhold(message, withheld) ?? this.redact(message));
      if (performance.now() < pauseAt) continue;
      await nextTurn();
      pauseAt = performance.now() + SLICE_MS;
    }
    event.messages = event.messages.flatMap((message) => this.cleaned.get(message) ?? []);
    for (const message of withheld) this.host.emit(topics.problems, { level: "warning", message });
  }

  /** Puts a notice in the place of a refused result or note. Failing the request would fail every later one too. */
  private withhold(message: Message, notices: Set<string>): Message | undefined {
    if (!this.refuse || message.role === "assistant" || (message.role === "user" && message.kind !== "note")) return;
    const holds = this.redactor.describe(textOf(message.content));
    if (!holds) return;
    const what = message.role === "tool" ? `The result of ${message.name}` : "A note";
    const text = `${what} is withheld from the model, since it holds ${holds}.`;
    notices.add(text);
    return { ...message, content: [{ type: "text", text }] };
  }

  private redact(message: Message): Message {
    const content = message.content.map((part) => this.redactPart(part));
    return isDeepStrictEqual(content, message.content) ? message : ({ ...message, content } as Message);
  }

  private redactSpec(spec: ToolSpec): ToolSpec {
    const redact = (text: string) => this.redactor.redact(text);
    const clean = this.specs.get(spec) ?? {
      ...spec,
      description: redact(spec.description),
      schema: mapStrings(spec.schema, redact),
    };
    this.specs.set(spec, clean);
    return clean;
  }

  private redactPart(part: AssistantPart): AssistantPart {
    const redact = (text: string) => this.redactor.redact(text);
    if (part.type === "tool-call") return { ...part, input: mapStrings(part.input, redact) };
    if (part.type === "file") return part.path ? { ...part, path: redact(part.path) } : part;
    const text = redact(part.text);
    // A provider's signature covers the text as it was, and may hold it.
    return text === part.text ? part : { type: part.type, text };
  }
}
