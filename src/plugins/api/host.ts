import type { z } from "zod";
import type { Agent, Session } from "./agent.ts";
import type { Answer } from "./dialogs.ts";
import type { Gate } from "./gate.ts";
import type { HookName, Hooks } from "./hooks.ts";
import type { Json } from "./messages.ts";
import type { Paths, Roots } from "./places.ts";
import type { Replay, ReplayOptions } from "./replay.ts";
import type { SessionControls, SessionOptions, StoredSession } from "./sessions.ts";
import type { Account, SignIn } from "./sign-in.ts";
import type { PluginSourceOf } from "./sources.ts";
import type { Child, FetchOptions, Launch, Offer, SpawnOptions } from "./system.ts";
import type { Awaitable, Capability, Tool, ToolSpec } from "./tools.ts";
import type { Topic } from "./topics.ts";
import type { ChainedRenderer, Completion, Interrupts, LineResult, Ui, Undo } from "./ui.ts";
import type { FullScreenControl, FullScreenView } from "./view.ts";

export const API_VERSION = 1;

export interface Command {
  /** Without the slash. */
  readonly name: string;
  readonly aliases?: readonly string[];
  /** Names that people may try for it. They take no name from anyone: the error for an unknown command points here. */
  readonly soughtAs?: readonly string[];
  readonly description: string;
  /** Its arguments, for `/help`. */
  readonly usage?: string;
  /** It takes no arguments. Words after its name are refused, with this advice, so that none is dropped unseen. */
  readonly noArguments?: string;
  /** Its heading in `/help`: `Everyday`, `Sessions`, `Set-up`, or one of your own. By default it is `More`. */
  readonly group?: string;
  /** It is another name for that command, which is the one that `before_command` is told of. */
  readonly standsFor?: string;
  /** Runs at once during a turn, instead of waiting for its end. */
  readonly duringTurn?: boolean;
  /** With `duringTurn`, it still waits behind a queued command such as `/new`, and acts on what that leaves. */
  readonly keepsOrder?: boolean;
  /** Gives its name up to another plugin's command or a command file, and goes on as `/ID:name`. */
  readonly yields?: boolean;
  complete?(args: string): Awaitable<readonly (string | Completion)[]>;
  /** A throw is shown as an error. Return `{ text, attachments }` to become a turn. */
  run(args: string, interrupts: Interrupts): LineResult;
}

/** Runs `clai NAME …` for a subcommand that the plugin declares, and returns the exit code. */
export type Subcommand = (args: readonly string[], start?: StartShell) => Awaitable<number>;

/**
 * Given to a subcommand that a flag `wraps` the shell in. It does what the rest of the command line asks, in another
 * folder, and returns the exit code once that session has closed. `--root` folders of the project move along.
 */
export type StartShell = (options: { readonly cwd: string }) => Promise<number>;

/** One line of `clai --doctor`. With a `fix`, it is a problem. */
export interface Finding {
  readonly subject: string;
  readonly detail: string;
  readonly fix?: string;
  /** The check neither passed nor failed. */
  readonly unseen?: boolean;
}

/** `repository` is as `project`, but a git repository's linked worktrees share it with the main one. */
export type StateScope = "process" | "session" | "project" | "repository" | "user";

export interface State<Value> {
  get(): Value;
  set(value: Value): void;
}

export interface KeptState<Value> extends State<Value> {
  /** Reads, changes and writes in one step, so that no other clai's change can fall between and be lost. */
  update(change: (value: Value) => Value): void;
}

type Owned<T> = T & { readonly owner: string };

export interface Provided<Data> {
  /** The id of the plugin that provides it. */
  readonly owner: string;
  /** The same object for as long as it is provided. */
  readonly data: Data;
}

export type PluginSource = PluginSourceOf<PluginHost>;

export interface Inventory {
  readonly tools: readonly Owned<{ tool: Tool; spec: ToolSpec }>[];
  readonly instructions: readonly Owned<{ text: string }>[];
  readonly commands: readonly Owned<Pick<Command, "name" | "aliases" | "description" | "usage" | "group" | "yields">>[];
  readonly keys: readonly Owned<{ action: string; keys: readonly string[]; description: string }>[];
  readonly modes: readonly Owned<{ usage: string; description: string }>[];
}

/** The inventory, and whose code has a say in calls. `builtIn` is false for a user's plugin, an ejected one too. */
export interface Inspection extends Inventory {
  readonly tools: readonly Owned<{ tool: Tool; spec: ToolSpec; builtIn: boolean }>[];
  readonly handlers: readonly Owned<{ hook: HookName; builtIn: boolean }>[];
  /** The names of the environment variables that any provider takes its key from. */
  readonly keyVariables: readonly string[];
}

/** A whole session, as `createSession` and `host.sessions.open` give it. */
export interface AgentSession extends SessionControls {
  /** A host of the holder's own, for all that a plugin can do there. */
  readonly host: PluginHost;
}

export interface Sessions {
  /** Opens a session under this process's flags, with `options` laid over them. It closes with the plugin. */
  open(options?: SessionOptions): Promise<AgentSession>;
  /** Stored sessions, newest first: those of one folder, or of all. */
  list(options?: { readonly folder?: string; readonly limit?: number }): StoredSession[];
}

/** One plugin's way into clai. It records all that the plugin registers; after an unload, it ignores calls. */
export interface PluginHost {
  readonly id: string;
  readonly apiVersion: number;
  on<Name extends HookName>(hook: Name, handler: (event: Hooks[Name]) => Awaitable<void>): Undo;
  on<Data>(topic: Topic<Data>, handler: (data: Data) => Awaitable<void>): Undo;
  emit<Data>(topic: Topic<Data>, data: Data): void;
  /**
   * Holds out a value to other plugins, until the undo or the unload: a service, or something for a built-in to use.
   * @example host.provide(topics.promptFiles, { kind: "skills", path: join(import.meta.dirname, "skills") })
   */
  provide<Data>(topic: Topic<Data>, data: Data): Undo;
  /** What plugins provide now, in plugin order. `onChange` is told each time that one is added or taken back. */
  provided<Data>(topic: Topic<Data>, onChange?: () => Awaitable<void>): Provided<Data>[];
  add(capability: Capability): Undo;
  readonly commands: {
    register(command: Command): Undo;
    subcommand(name: string, run: Subcommand): Undo;
    /** What any plugin's command offers as its arguments. Empty when there is no such command. */
    complete(name: string, args?: string): Promise<Completion[]>;
  };
  /** How a topic's blocks are drawn. The last plugin's renderer is called, and may pass on to the others. */
  render<Data>(topic: Topic<Data>, draw: ChainedRenderer<Data>): Undo;
  /**
   * The plugin's validated settings, which `/set` knows as `ID.field`. Call it once, in `activate`. A change reloads the
   * plugin between turns. `.describe()` each field; one with `.meta({ common: true })` is listed first.
   */
  settings<Schema extends z.ZodObject>(schema: Schema): z.output<Schema>;
  /** Any setting by its full key, as `/set` does it. Without `save`, a change lasts for this process. */
  readonly config: {
    get(key: string): unknown;
    /** Whether it is stored or was given for this run, even if that is with its default value. */
    isSet(key: string): boolean;
    set(key: string, value: Json, options?: { save?: boolean }): Promise<void>;
  };
  /**
   * JSON that survives a reload. The schema gives the first value, so it needs a default or to be optional.
   * `session` state follows a resume, a fork and a rewind. Unlike the others, it is not there yet in `activate`.
   */
  state<Value>(key: string, scope: StateScope, schema: z.ZodType<Value>): KeptState<Value>;
  /** Borrows the alternate screen, in the same queue as dialogs. */
  fullScreen<Result = void>(
    build: (control: FullScreenControl<Result>) => FullScreenView,
    options?: { signal?: AbortSignal },
  ): Promise<Answer<Result>>;
  readonly ui: Ui;
  readonly agent: Agent;
  readonly session: Session;
  /** Other sessions, for a subcommand that is a front end. */
  readonly sessions: Sessions;
  readonly gate: Gate;
  /** Says whether the user approved this. Call it in `activate`: `/trust` lists it, and reloads the plugin. */
  trust(offer: Offer): boolean;
  /** Adds to `clai --doctor`. The check has 20 seconds, or `timeoutMs`. */
  diagnose(check: () => Awaitable<readonly Finding[]>, options?: { readonly timeoutMs?: number }): Undo;
  /** A child in its own group, with no terminal, that ends with the plugin. In a tool, pass `call`. */
  spawn(command: string, args?: readonly string[], options?: SpawnOptions): Child;
  /** Runs `before_spawn` for a child that the plugin starts by other means, such as on a pseudo-terminal. */
  prepareSpawn(command: string, args?: readonly string[], options?: SpawnOptions): Promise<Launch>;
  /** `fetch` with proxies and limits, and no time limit of its own. */
  fetch(url: string | URL, options?: FetchOptions): Promise<Response>;
  /** The user's sign-in to the service at `address`. Each plugin and address has its own. Send its key nowhere else. */
  account(address: string, signIn: SignIn): Account;
  /** Tries to open a web address in the user's browser. Print it too, since there may be no browser. */
  browse(address: string | URL): Promise<void>;
  /** Tools, handlers, instructions, commands, keys and modes, with their owners. */
  inspect(): Inspection;
  /** Loads or reloads a plugin from its files once no run is active. `topics.loads` tells how it went. */
  reload(id: string): void;
  /**
   * Runs a fresh copy of a plugin, named by its id or its path, over this folder's stored sessions, the running one
   * included, and tells what its hooks would have done. No model is asked and no tool runs. It throws if the plugin
   * does not load.
   * @example const { findings, text } = await host.replay("./guard.ts", { sessions: 20, signal })
   */
  replay(plugin: string, options?: ReplayOptions): Promise<Replay>;
  /** Aborts on unload. */
  readonly signal: AbortSignal;
  defer(cleanup: () => Awaitable<void>): Undo;
  /** Writes to `/logs` and the log file. */
  log(...parts: unknown[]): void;
  /** The plugin's own folder, made on first use. */
  readonly dataDir: string;
  /** The program and arguments that start this clai again, with the same config folder. This run's other flags are not among them. */
  readonly claiCommand: readonly [string, ...string[]];
  readonly roots: Roots;
  readonly paths: Paths;
  readonly env: Readonly<Record<string, string | undefined>>;
}
