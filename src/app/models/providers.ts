import { ModelError, type ModelFacts, type Provider } from "../../plugins/api/models.ts";
import type { ShellSettings } from "../settings/shell-schema.ts";
import { PROTOCOLS } from "./protocols.ts";

type Env = Readonly<Record<string, string | undefined>>;
type Stored = ShellSettings["providers"][string];

/** A provider as the shell holds it. */
export interface Row extends Provider {
  /** The address that its plugin gave, before the user's settings and flags. A sign-in is for that one alone. */
  readonly ownUrl?: string;
  /** What `--base-url` changes, for a provider that does not take an address just as it is typed. */
  at?(baseUrl: string): Pick<Provider, "baseUrl" | "connect">;
}

/**
 * One provider for each protocol, so that clai is a chat with every plugin off. They are in the order in which one is
 * chosen when no model is set.
 */
export function shippedProviders(env: Env): Row[] {
  return [
    anthropic(env),
    {
      name: "openai",
      protocol: "openai",
      baseUrl: env.OPENAI_BASE_URL?.trim() || "https://api.openai.com/v1",
      keyVariables: ["OPENAI_API_KEY"],
      catalogue: "openai",
      defaultModel: "gpt-6.1-sol",
    },
    {
      name: "google",
      protocol: "google",
      baseUrl: "https://generativelanguage.googleapis.com/v1beta",
      keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
      catalogue: "google",
      defaultModel: "gemini-3.8-flash",
    },
    {
      name: "openai-compatible",
      protocol: "openai-compatible",
      keyOptional: true,
      keyVariables: ["OPENAI_COMPATIBLE_API_KEY", "OPENAI_API_KEY"],
    },
  ];
}

/** Gateways are set up for Anthropic's own SDK: an address with no version, and a token that goes as the bearer. */
function anthropic(env: Env): Row {
  const gateway = env.ANTHROPIC_BASE_URL?.trim();
  const connect = withToken(env.ANTHROPIC_AUTH_TOKEN?.trim(), Boolean(gateway));
  const connectEitherWay: typeof connect = (connection, model) =>
    connect({ ...connection, fetch: orUnversioned(connection.fetch) }, model);
  return {
    name: "anthropic",
    protocol: "anthropic",
    baseUrl: versioned(gateway || "https://api.anthropic.com"),
    keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    catalogue: "anthropic",
    defaultModel: "claude-sonnet-5-5",
    connect,
    at: (baseUrl) =>
      /[^/]\/v\d/.test(baseUrl) ? { baseUrl } : { baseUrl: versioned(baseUrl), connect: connectEitherWay },
  };
}

function versioned(address: string): string {
  return address.replace(/(\/v1)?\/?(?=\?|$)/, "/v1");
}

/** A key goes first. Only a gateway gets the token too, since its key is often a placeholder. */
function withToken(token: string | undefined, isGateway: boolean): NonNullable<Provider["connect"]> {
  return ({ baseUrl = "", apiKey = "", headers, fetch }, model) => {
    const isOnlyToken = apiKey === token;
    const bearer = token && (isOnlyToken || isGateway) ? { authorization: `Bearer ${token}` } : undefined;
    const connection = { baseURL: baseUrl, apiKey: isOnlyToken ? "" : apiKey, headers: { ...bearer, ...headers } };
    return PROTOCOLS.anthropic.connect({ ...connection, fetch }, model);
  };
}

/** What gateways answer for a path that they do not serve. */
const NO_SUCH_PATH = [403, 404, 405];

/** Some gateways serve `/messages` with no version, and scripts have named them so since the first release. */
function orUnversioned(send: typeof fetch): typeof fetch {
  return async (url, init) => {
    const usual = await send(url, init);
    if (!NO_SUCH_PATH.includes(usual.status)) return usual;
    const bare = await send(String(url).replace(/\/v1\/messages$/, "/messages"), init);
    return NO_SUCH_PATH.includes(bare.status) ? usual : bare;
  };
}

/** Shipped rows, then those of plugins, then what the user stored, each laid over the one before of its name. */
export function mergeProviders(
  shipped: readonly Row[],
  ofPlugins: readonly Provider[],
  stored: ShellSettings["providers"],
  redirect?: { readonly provider: string; readonly baseUrl: string },
): Row[] {
  const rows = new Map(shipped.map((provider) => [provider.name, provider]));
  const added = ofPlugins.map((provider): Row => ({ ...provider, ownUrl: provider.baseUrl }));
  for (const provider of added) {
    const entry = stored[provider.name];
    const hasOwnAddress = entry && (entry.base_url !== undefined || provider.name === redirect?.provider);
    if (!provider.yields || !(rows.has(provider.name) || hasOwnAddress)) rows.set(provider.name, provider);
  }
  const vendors = new Map([...added.map((provider) => [provider.name, provider] as const), ...rows]);
  for (const [name, entry] of Object.entries(stored)) {
    const base = entry.vendor ? (vendors.get(entry.vendor) ?? unknownVendor(name, entry.vendor)) : rows.get(name);
    rows.set(name, overlay(name, base, entry));
  }
  return [...rows.values()].map((row) => (row.name === redirect?.provider ? redirected(row, redirect.baseUrl) : row));
}

/** A server of the user's own may need no key. */
function redirected(row: Row, baseUrl: string): Row {
  return { ...row, baseUrl, keyOptional: true, ...row.at?.(baseUrl) };
}

/** It fails only when it is used, so that one bad entry leaves the other providers working. */
function unknownVendor(name: string, vendor: string): Provider {
  return {
    name,
    create() {
      throw new ModelError("setup", `providers.${name} names the vendor "${vendor}", and there is no such provider.`);
    },
  };
}

const NO_VENDOR_CODE = {
  connect: undefined,
  protocolOf: undefined,
  middleware: undefined,
  listModels: undefined,
  at: undefined,
};

function overlay(name: string, base: Row | undefined, stored: Stored): Row {
  const protocol = stored.protocol ?? base?.protocol ?? "openai-compatible";
  const models = Object.entries(stored.models ?? {}).map(([model, facts]): [string, ModelFacts] => [
    model,
    {
      contextWindow: facts.context_window,
      maxOutputTokens: facts.max_output_tokens,
      inputs: facts.inputs,
      price: facts.price && {
        input: facts.price.input,
        output: facts.price.output,
        cacheRead: facts.price.cache_read,
        cacheWrite: facts.price.cache_write,
      },
    },
  ]);
  return {
    // A gateway in a vendor's protocol most likely serves that vendor's models.
    catalogue: base || protocol === "openai-compatible" ? undefined : protocol,
    keyOptional: base ? undefined : !stored.key_variable,
    ...base,
    // A vendor's package and quirks are for its own protocol.
    ...(stored.protocol && stored.protocol !== base?.protocol && NO_VENDOR_CODE),
    name,
    protocol,
    baseUrl: stored.base_url ?? base?.baseUrl,
    headers: { ...base?.headers, ...stored.headers },
    keyVariables: stored.key_variable ? [stored.key_variable] : base?.keyVariables,
    keyCommand: stored.key_command ?? base?.keyCommand,
    defaultModel: models[0]?.[0] ?? base?.defaultModel,
    models: { ...base?.models, ...Object.fromEntries(models) },
  };
}
