import type { PluginHost } from "../../plugins/api/host.ts";
import type { Connection, ListedModel, ModelFacts, Protocol } from "../../plugins/api/models.ts";
import { httpRequest, readStart } from "../../plugins/system/http.ts";
import { withQueryLast } from "./query-last.ts";

type Entry = Record<string, unknown>;

interface ListForm {
  readonly query?: string;
  headers(key: string): Record<string, string>;
  read(entry: Entry): ListedModel | undefined;
}

export const MAX_LIST_BYTES = 8 * 1024 * 1024;

const bearer = (key: string) => ({ authorization: `Bearer ${key}` });

/** How each protocol lists its models at `/models`. */
const FORMS: Readonly<Record<Protocol, ListForm>> = {
  // https://github.com/anthropics/anthropic-sdk-python/blob/main/src/anthropic/types/model_info.py
  anthropic: {
    query: "?limit=1000",
    headers: (key) => ({ "x-api-key": key, "anthropic-version": "2023-06-01" }),
    read: (entry) =>
      named(entry.id, { contextWindow: size(entry.max_input_tokens), maxOutputTokens: size(entry.max_tokens) }),
  },
  // https://developers.openai.com/api/reference/resources/models/methods/list
  openai: {
    headers: bearer,
    // A model stays on the list after it has shut down.
    read: ({ id, shutdown_date }) =>
      NOT_FOR_CHAT.test(String(id)) || hasPassed(shutdown_date) ? undefined : named(id, {}),
  },
  // https://ai.google.dev/api/models
  google: {
    query: "?pageSize=1000",
    headers: (key) => ({ "x-goog-api-key": key }),
    read({ name, supportedGenerationMethods: methods, inputTokenLimit, outputTokenLimit }) {
      if (!Array.isArray(methods) || !methods.includes("generateContent") || NOT_FOR_CHAT.test(String(name)))
        return undefined;
      const facts = { contextWindow: size(inputTokenLimit), maxOutputTokens: size(outputTokenLimit) };
      return named(String(name).replace(/^models\//, ""), facts);
    },
  },
  // The window is no part of this protocol, and each server has its own name for it.
  "openai-compatible": {
    headers: bearer,
    read({ id, meta, max_model_len, context_length, context_window, max_context_length }) {
      const own = isEntry(meta) ? meta.n_ctx : undefined;
      const sizes = [own, max_model_len, context_length, context_window, max_context_length];
      return /embed/i.test(String(id)) ? undefined : named(id, { contextWindow: sizes.map(size).find(Boolean) });
    },
  },
};

export const NOT_FOR_CHAT =
  /embed|tts|whisper|moderation|audio|realtime|transcribe|image|live|davinci|babbage|curie|dall-e|sora|^ada$/;

/** Over plain HTTP and not `fetch`, which takes long to load: a start waits for the list of the user's own server. */
export async function listByProtocol(
  protocol: Protocol,
  { baseUrl = "", apiKey, headers }: Connection,
  { signal, env }: { signal: AbortSignal; env: PluginHost["env"] },
): Promise<ListedModel[]> {
  const form = FORMS[protocol];
  const url = new URL(withQueryLast(`${baseUrl.replace(/\/$/, "")}/models${form.query ?? ""}`, baseUrl));
  const response = await httpRequest(
    url,
    { headers: { ...(apiKey && form.headers(apiKey)), ...headers }, signal },
    env,
  );
  const text = (await readStart(response, MAX_LIST_BYTES)).toString();
  if (response.statusCode !== 200)
    throw new Error(`${url.host} answers HTTP ${response.statusCode} at ${url.pathname}.`);
  const body: unknown = JSON.parse(text);
  const entries = isEntry(body) ? [body.data, body.models].find(Array.isArray) : undefined;
  return (entries ?? []).filter(isEntry).flatMap((entry) => form.read(entry) ?? []);
}

function isEntry(value: unknown): value is Entry {
  return typeof value === "object" && value !== null;
}

function named(name: unknown, facts: ModelFacts): ListedModel | undefined {
  return typeof name === "string" ? { name, ...facts } : undefined;
}

/** No hour is given, so a model counts as there until its last day is over. */
function hasPassed(date: unknown): boolean {
  return typeof date === "string" && Date.parse(`${date}T23:59:59Z`) < Date.now();
}

function size(value: unknown): number | undefined {
  return typeof value === "number" && value > 0 ? value : undefined;
}
