import { oneLine } from "../../kit/clip.ts";
import { withHint } from "../../kit/errors.ts";
import type { BlockEvent, SessionEvent, ToolEvent } from "../../plugins/api/events.ts";
import type { ToolCallState, TopicData } from "../../plugins/api/topics.ts";
import { topics } from "../../plugins/api/topics.ts";
import type { BlockKind } from "../../plugins/api/view.ts";
import type { Theme } from "../../theme.ts";
import { CODE } from "./draw-block.ts";
import { saidOfCall, type ToolBlockData } from "./tool-block.ts";
import type { Entry, Transcript } from "./transcript.ts";

interface Page {
  readonly theme: Theme;
  print(source: string, kind?: BlockKind): void;
  readonly transcript: Pick<Transcript, "turn" | "open" | "update" | "close" | "stream" | "endStream">;
}

/** Turns a session's events into blocks, whether they are live or come from a resume. */
export class Follower {
  private readonly calls = new Map<string, { entry: Entry; data: ToolBlockData }>();
  private readonly blocks = new Map<number, Entry>();

  constructor(private readonly ui: Page) {}

  draw(event: SessionEvent): void {
    const { ui } = this;
    const { transcript, theme } = ui;
    switch (event.type) {
      case "turn_start":
        transcript.turn++;
        return;
      case "line":
        if (!event.language) return ui.print(event.text, "user");
        return transcript.close(
          transcript.open({ kind: "user", topic: CODE, data: event.language, source: event.text }),
        );
      case "text":
      case "reasoning":
        return transcript.stream(event.type, event.text);
      case "step_end":
        return void transcript.endStream(event.calls > 0 ? "step" : "reply");
      case "tool_call":
      case "tool_progress":
      case "tool_result":
        return this.drawCall(event);
      case "block":
        return this.drawBlock(event);
      case "question":
        return this.change([...this.calls.keys()].at(-1), (data) => ({ ...data, asked: true }));
      case "problem":
        return event.level === "warning" ? ui.print(theme.warning(event.message)) : ui.print(event.message, "error");
      case "retry": {
        const abandoned = event.voidsText && transcript.endStream("step") ? "; the text above is abandoned" : "";
        return ui.print(theme.warning(withHint(oneLine(event.reason, 200), `Trying again${abandoned}.`)));
      }
      case "turn_end":
        transcript.endStream("reply");
        if (event.outcome === "cancelled") ui.print("Cancelled.");
        else if (event.reason) ui.print(event.reason, "error");
    }
  }

  private drawBlock({ id, kind, topic, data, source = JSON.stringify(data), open }: BlockEvent): void {
    const { transcript } = this.ui;
    if (topic === saidOfCall.name) {
      const { callId, ...said } = data as TopicData<typeof saidOfCall>;
      this.change(callId, (call) => ({ ...call, said: { ...call.said, ...said } }));
    }
    const entry = this.blocks.get(id) ?? transcript.open({ kind, topic, data, source });
    transcript.update(entry, { data, source });
    if (open) return void this.blocks.set(id, entry);
    this.blocks.delete(id);
    transcript.close(entry);
  }

  private drawCall({ type, tool, ...rest }: ToolEvent): void {
    const { transcript } = this.ui;
    const state = { ...rest, name: tool };
    // The calls of a background sub-agent have no running parent. Its plugin shows those.
    if (state.parentId) {
      return this.change(state.parentId, (parent) => ({ ...parent, children: upsert(parent.children ?? [], state) }));
    }
    const call = this.calls.get(state.id) ?? { entry: transcript.open(toolContent(state)), data: state };
    this.calls.set(state.id, call);
    this.change(state.id, (data) => ({ ...data, ...state }));
    if (type !== "tool_result") return;
    this.calls.delete(state.id);
    transcript.close(call.entry);
  }

  private change(id: string | undefined, edit: (data: ToolBlockData) => ToolBlockData): void {
    const call = this.calls.get(id ?? "");
    if (!call) return;
    call.data = edit(call.data);
    this.ui.transcript.update(
      call.entry,
      call.data.status === "running" ? { data: call.data } : toolContent(call.data),
    );
  }
}

function toolContent(data: ToolBlockData) {
  const source = [`${data.name} ${JSON.stringify(data.input)}`, data.output].filter(Boolean).join("\n");
  return { kind: "tool", topic: topics.toolCalls.name, data, source } as const;
}

function upsert(calls: readonly ToolCallState[], state: ToolCallState): ToolCallState[] {
  return calls.some(({ id }) => id === state.id)
    ? calls.map((call) => (call.id === state.id ? state : call))
    : [...calls, state];
}
