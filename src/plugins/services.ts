import type { z } from "zod";
import type { Agent, Gate, Session } from "./api/agent.ts";
import type { Inventory, PluginHost, StateScope } from "./api/host.ts";
import type { JsonObject } from "./api/messages.ts";
import type { Offer, Paths, Roots } from "./api/system.ts";
import type { Surface } from "./api/ui.ts";
import type { Dispatcher } from "./dispatch.ts";
import type { Log } from "./log.ts";
import type { Registry } from "./registry.ts";
import type { Children } from "./system/children.ts";

export type Frontend = Surface & Pick<PluginHost, "fullScreen">;

export interface StateStore {
  read(owner: string, key: string, scope: StateScope): string | undefined;
  write(owner: string, key: string, scope: StateScope, json: string): void;
}

/** What the app supplies for hosts to be built on. */
export interface Services {
  readonly registry: Registry;
  readonly dispatcher: Dispatcher;
  readonly log: Log;
  readonly children: Children;
  readonly frontend: Frontend;
  readonly agent: Agent;
  readonly session: Session;
  readonly gate: Omit<Gate, "judge">;
  readonly state: StateStore;
  readonly config: PluginHost["config"];
  readonly roots: Roots;
  readonly paths: Paths;
  readonly env: PluginHost["env"];
  settingsFor<Schema extends z.ZodObject>(id: string, schema: Schema, declared: JsonObject): z.output<Schema>;
  trusts(offer: Offer): boolean;
  inspect(): Inventory;
  reload(id: string): void;
}
