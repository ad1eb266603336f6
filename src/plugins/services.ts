import type { z } from "zod";
import type { Answer } from "./api/dialogs.ts";
import type { Gate, Permission, Permit } from "./api/gate.ts";
import type { PluginHost, StateScope } from "./api/host.ts";
import type { JsonObject } from "./api/messages.ts";
import type { Account, SignIn } from "./api/sign-in.ts";
import type { Offer } from "./api/system.ts";
import type { Surface } from "./api/ui.ts";
import type { Dispatcher } from "./dispatch.ts";
import type { Log } from "./log.ts";
import type { Registry } from "./registry.ts";
import type { Children } from "./system/children.ts";

/** Whoever holds a session: a terminal, a script, a test or a program. It draws blocks from the session's events. */
export interface Frontend extends Omit<Surface, "print" | "show" | "open">, Pick<PluginHost, "fullScreen"> {
  readonly attended: boolean;
  permit(request: Permission): Promise<Answer<Permit>>;
  loadEarlier(): Promise<void>;
}

export interface StateStore {
  read(owner: string, key: string, scope: StateScope): string | undefined;
  write(owner: string, key: string, scope: StateScope, json: string): void;
  /** No other process writes that scope while `work` runs. */
  alone(scope: StateScope, work: () => void): void;
}

/** What a session supplies for hosts to be built on. */
export interface Services
  extends Pick<
    PluginHost,
    "agent" | "session" | "sessions" | "config" | "roots" | "paths" | "env" | "inspect" | "reload" | "replay"
  > {
  readonly registry: Registry;
  readonly dispatcher: Dispatcher;
  readonly log: Log;
  readonly children: Children;
  frontend(): Frontend;
  /** The shell counts as one. An ejected copy does not. */
  isBuiltIn(pluginId: string): boolean;
  readonly blocks: Pick<Surface, "print" | "show" | "open">;
  readonly gate: Omit<Gate, "judge">;
  readonly state: StateStore;
  settingsFor<Schema extends z.ZodObject>(id: string, schema: Schema, declared: JsonObject): z.output<Schema>;
  account(owner: string, address: string, signIn: SignIn): Account;
  browse(address: string | URL): Promise<void>;
  /** In place of the network, for a replay. */
  readonly fetch?: PluginHost["fetch"];
  trusts(offer: Offer): boolean;
}
