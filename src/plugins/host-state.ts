import type { z } from "zod";
import { messageOf } from "../kit/errors.ts";
import { RARELY } from "../kit/parse-rarely.ts";
import type { KeptState, StateScope } from "./api/host.ts";
import type { Services } from "./services.ts";

/** A value kept as JSON outside the plugin, so that it outlives a reload. */
export function createState<Value>(
  owner: string,
  key: string,
  scope: StateScope,
  schema: z.ZodType<Value>,
  { state, log, dispatcher, frontend }: Services,
): KeptState<Value> {
  if (!schema.safeParse(undefined, RARELY).success) {
    throw new Error(`The schema of state "${key}" gives no first value. Add .default(…) or .optional().`);
  }
  let cached: { json: string | undefined; value: Value } | undefined;
  const parse = (json: string | undefined): Value => {
    try {
      return schema.parse(json ? JSON.parse(json) : undefined, RARELY);
    } catch (error) {
      log.write(owner, "%s", `Stored state "${key}" does not fit its schema: ${messageOf(error)}\nIt holds: ${json}`);
      // State that lasts may be rules or notes, which the user must not lose unawares.
      const lasts = scope !== "process" && scope !== "session";
      const lost = `What ${owner} stored as "${key}" cannot be read, so it goes on without. Its text is in ${log.file}.`;
      // Later, since a listener may read this state again.
      if (lasts) queueMicrotask(() => dispatcher.problem("warning", lost));
      return schema.parse(undefined);
    }
  };
  const kept: KeptState<Value> = {
    get() {
      const json = state.read(owner, key, scope);
      if (!cached || cached.json !== json) cached = { json, value: parse(json) };
      return cached.value;
    },
    set(value) {
      state.write(owner, key, scope, JSON.stringify(schema.parse(value, RARELY)) ?? "");
      frontend().redraw();
    },
    update: (change) => state.alone(scope, () => kept.set(change(kept.get()))),
  };
  return kept;
}
