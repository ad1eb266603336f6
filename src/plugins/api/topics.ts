import { z } from "zod";
import type { FilePart, Message } from "./messages.ts";
import type { ModelInfo, UsageRecord } from "./models.ts";
import type { Run } from "./run.ts";
import type { Awaitable, Shown } from "./tools.ts";

/** A kind of event or block data. Topics match by name, so they survive a reload. */
export interface Topic<Data> {
  readonly name: string;
  readonly schema: z.ZodType<Data>;
  /** A late subscriber gets the last value. */
  readonly retained: boolean;
}

/** @example const builds = topic("ci.builds", z.object({ passed: z.boolean() })) */
export function topic<Data>(name: string, schema: z.ZodType<Data>, options: { retained?: boolean } = {}): Topic<Data> {
  return { name, schema, retained: options.retained ?? false };
}

/** Pairs data with the topic whose renderer draws it. */
export function shown<Data>(source: Topic<Data>, data: Data): Shown {
  return { topic: source.name, data };
}

export interface ToolCallState {
  readonly id: string;
  readonly runId: string;
  /** The call whose sub-agent made this one. */
  readonly parentId?: string;
  readonly name: string;
  readonly summary: string;
  readonly input: unknown;
  readonly status: "running" | "done" | "failed" | "denied";
  /** The latest output while it runs, then the result's text. */
  readonly output: string;
  readonly outcome?: string;
  readonly show?: Shown;
  readonly durationMs?: number;
}

export interface SummaryRequest {
  /** Those that leave the window. */
  readonly messages: readonly Message[];
  /** The summary of what left before them, which the new one replaces too. Empty at first. */
  readonly previous: string;
  /** What the user wrote after `/compact`. */
  readonly focus: string | undefined;
  /** The room that there is for it. */
  readonly tokens: number;
  readonly signal: AbortSignal;
}

// Schemas are built on first use: most runs emit few of these.
const shape = <Data>(build: () => z.ZodType<Data>) => z.lazy(build);
const files = () => z.array(z.object({ path: z.string(), added: z.number(), removed: z.number() }));
/** Fills `${NAME}` in what is provided, and joins the environment of what it starts. */
const variables = () => z.record(z.string(), z.string()).optional();
const RETAINED = { retained: true };

/** Events that the shell and the built-ins share. */
export const topics = {
  textDeltas: topic("text_delta", z.custom<{ run: Run; kind: "text" | "reasoning"; text: string }>()),
  /** The model is writing a call's arguments, of which this many characters have come. */
  callDrafts: topic("call_draft", z.custom<{ run: Run; name: string; characters: number }>()),
  /** A failed request will be sent again. What it streamed is void. */
  retries: topic("retry", z.custom<{ run: Run; attempt: number; attempts: number; waitMs: number; reason: string }>()),
  toolCalls: topic("tool_call", z.custom<ToolCallState>()),
  usage: topic("usage", z.custom<UsageRecord>()),
  model: topic("model", z.custom<ModelInfo>(), RETAINED),
  /** The lines that steer the running turn, and that the model has yet to read. */
  steers: topic("steers", z.custom<readonly string[]>(), RETAINED),
  /** The conversation's head moved, and session state with it. */
  rewinds: topic("rewind", z.custom<{ id: number }>()),
  /**
   * The model is no longer sent the messages up to the id `cut`, but for those `kept`, nor the tool results in `cleared`.
   * `tokens` is the size now, where known, and `window` the size to keep within, where that is not the model's own.
   */
  contextCuts: topic(
    "context_cut",
    shape(() =>
      z.object({
        cut: z.number(),
        kept: z.array(z.number()),
        cleared: z.array(z.number()).optional(),
        summaryTokens: z.number(),
        tokens: z.number().optional(),
        window: z.number().optional(),
      }),
    ),
    RETAINED,
  ),
  /** A plugin loaded, or failed to. */
  loads: topic("plugin_load", z.custom<{ id: string; error?: string }>()),
  /** A dialog opened or closed. */
  questions: topic("question", z.custom<{ prompt: string; waiting: boolean }>()),
  /** A picture or another file that was attached, read, written or returned by the model. */
  media: topic("media", z.custom<FilePart>()),
  /** Shown to the user and listed by `--json`. An `unanswered` one makes a headless run exit 3. */
  problems: topic(
    "problem",
    shape(() => z.object({ level: z.enum(["warning", "error", "unanswered"]), message: z.string() })),
  ),
  /** A unified diff. The shell draws it. */
  diffs: topic(
    "diff",
    shape(() => z.object({ path: z.string().optional(), diff: z.string() })),
  ),
  /** For a result's `show`: its text is code in this language, and is coloured when the user unfolds the call. */
  code: topic(
    "code",
    shape(() => z.object({ language: z.string() })),
  ),
  /** For `host.provide`: a line of `/status`, left out while it has no text. `atStart` puts it on the first screen too. */
  statusLines: topic(
    "status_lines",
    z.custom<{ readonly label: string; readonly atStart?: boolean; text(): string | undefined }>(),
  ),
  /** For `host.provide`: files and folders that your `host.trust` offers come from. `/trust` reloads you if one changed. */
  offerSources: topic("offer_sources", z.custom<readonly string[]>()),
  /** For `render`: the top of the first screen, before what was loaded. */
  header: topic("header", z.custom<{ version: string; folder: string }>()),
  /** For `render`: the last row. `items` are the chips, the model and the gauge, in their order. */
  statusRow: topic("status_row", z.custom<{ mark: string; items: readonly { text: string; priority: number }[] }>()),
  /** For `render`: the mark that turns while clai works. It is drawn about every 120 ms, and its first row counts. */
  spinner: topic("spinner", z.custom<{ elapsedMs: number; thinking: boolean }>()),
  /** For `host.provide`: a palette, which the `theme` setting knows as `ID:name`. Each colour is `#rrggbb`. */
  themes: topic(
    "themes",
    shape(() => {
      const color = z.string().regex(/^#[\da-f]{6}$/i, "write #rrggbb");
      const hues = { red: color, green: color, yellow: color, blue: color, magenta: color, cyan: color, gray: color };
      return z.object({ name: z.string().regex(/^[\w-]+$/), ...hues, background: color.optional() });
    }),
  ),
  /** For `host.provide`: writes the summary that takes the place of old messages. Undefined leaves it to clai. */
  summarisers: topic("summarisers", z.custom<(request: SummaryRequest) => Awaitable<string | undefined>>()),
  /** Emit it after rewriting a file that the agent had just written, as a formatter does. Its next edit then goes on. */
  rewrites: topic(
    "rewrite",
    shape(() => z.object({ path: z.string() })),
  ),
  changedFiles: topic(
    "changed_files",
    shape(() => z.object({ turn: files(), session: files() })),
    RETAINED,
  ),
  plan: topic(
    "plan",
    shape(() => z.array(z.object({ text: z.string(), status: z.enum(["pending", "in_progress", "done"]) }))),
    RETAINED,
  ),
  jobs: topic(
    "jobs",
    shape(() => z.array(z.object({ id: z.string(), command: z.string(), running: z.boolean() }))),
    RETAINED,
  ),
  /** `id` is the call that started the sub-agent, and the `parentId` of its calls. */
  subagents: topic(
    "subagents",
    shape(() => z.array(z.object({ id: z.string(), task: z.string(), background: z.boolean(), running: z.boolean() }))),
    RETAINED,
  ),
  /** For `host.provide`: a folder of skills, command files or agents, or a single one. It goes by `namespace:name`. */
  promptFiles: topic(
    "prompt_files",
    shape(() =>
      z.object({
        kind: z.enum(["skills", "commands", "agents"]),
        path: z.string(),
        namespace: z.string().optional(),
        variables: variables(),
      }),
    ),
  ),
  /** For `host.provide`: an MCP server. `launch` is its entry as `.mcp.json` would have it. */
  mcpServers: topic(
    "mcp_servers",
    shape(() => z.object({ name: z.string(), launch: z.unknown(), variables: variables() })),
  ),
  /** For `host.provide`: command hooks by event, as under `hooks` in a settings file. `source` names them in `/hooks`. */
  commandHooks: topic(
    "command_hooks",
    shape(() => z.object({ source: z.string(), hooks: z.unknown(), variables: variables() })),
  ),
} as const;

export type TopicData<T> = T extends Topic<infer Data> ? Data : never;
