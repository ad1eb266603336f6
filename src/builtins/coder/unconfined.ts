import type { JsonObject, PluginHost, ToolSpec } from "clai";
import { confining } from "clai/unstable";

/** Keeps `unconfined` out of `shell`'s schema unless there is a sandbox to leave. Returns whether there is. */
export function offerUnconfined(host: PluginHost): () => boolean {
  let isConfining = false;
  host.on(confining, (value) => {
    isConfining = value;
  });
  host.on("before_model_request", (event) => {
    if (!isConfining) event.tools = event.tools.map((spec) => (spec.name === "shell" ? without(spec) : spec));
  });
  return () => isConfining;
}

/** What an effect says of leaving the sandbox. Some models fill in every optional argument, or take it for a switch. */
export function leaving(reason = ""): { unconfined?: string } {
  if (/^(false|no|none|null|n\/a)?$/i.test(reason.trim())) return {};
  return { unconfined: /^(true|yes)$/i.test(reason.trim()) ? "It gave none." : reason };
}

function without(spec: ToolSpec): ToolSpec {
  const { unconfined, ...properties } = (spec.schema.properties ?? {}) as JsonObject;
  return unconfined ? { ...spec, schema: { ...spec.schema, properties } } : spec;
}
