import { isDeepStrictEqual } from "node:util";
import type { LanguageModelV3, LanguageModelV3Middleware } from "@ai-sdk/provider";
import { UsageError } from "../../kit/errors.ts";
import { didYouMean } from "../../kit/nearest.ts";
import type { PluginHost } from "../../plugins/api/host.ts";
import { type Effort, ModelError, type ModelFacts, type ModelInfo, type Provider } from "../../plugins/api/models.ts";
import { topics } from "../../plugins/api/topics.ts";
import type { Dispatcher } from "../../plugins/dispatch.ts";
import type { Log } from "../../plugins/log.ts";
import type { Registry } from "../../plugins/registry.ts";
import type { Settings } from "../settings/settings.ts";
import { type Adjustment, adjustedEffort, type CallOptions, callOptions } from "./call-options.ts";
import { claudeOutputLimit } from "./families.ts";
import type { Keys } from "./keys.ts";
import { isOwnServer, Listings, listedFacts } from "./listings.ts";
import { modelFetch } from "./model-fetch.ts";
import { PROTOCOLS } from "./protocols.ts";
import { mergeProviders, type Row, shippedProviders } from "./providers.ts";

type Learned = Partial<Pick<ModelInfo, "contextWindow" | "inputs" | "tools">>;

interface Parts {
  readonly env: PluginHost["env"];
  readonly registry: Registry;
  readonly dispatcher: Dispatcher;
  readonly settings: Pick<Settings, "shell">;
  readonly log: Log;
  readonly cacheDir: string;
  sessionId(): string;
}

const NO_MODEL = `No model is set. Do one of these:
  set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, OPENROUTER_API_KEY or DEEPSEEK_API_KEY
  start Ollama, llama.cpp or LM Studio
  pass --model PROVIDER:NAME, with --base-url URL for a server of your own
  use /login, at clai's prompt in a terminal`;

const SMALL_WINDOW = 32_768;
const DEFAULT_OUTPUT_TOKENS = 32_000;

/** What one request wants otherwise than the settings have it. */
export interface RequestOptions {
  readonly maxOutputTokens?: number;
  readonly effort?: Effort;
  /** It goes around the provider's. */
  readonly middleware?: readonly LanguageModelV3Middleware[];
}

/** The providers, what is known of their models, and the model in use. */
export class Models {
  current: ModelInfo | undefined;
  /** Why the model that the user stored could not be selected. */
  unusable: string | undefined;
  /** `--base-url`, tied to one provider so that no other's key is ever sent there. */
  redirect: { provider: string; baseUrl: string } | undefined;
  private readonly learned = new Map<string, Learned>();
  /** An SDK model builds and compiles its schemas, which is too slow to do at every step. */
  private readonly connected = new Map<string, { model: LanguageModelV3; connect: Provider["connect"] }>();
  /** Made once, since a connected model is reused only while its provider has the same `connect`. */
  private readonly shipped: readonly Row[];
  readonly listings: Listings;

  constructor(
    private readonly parts: Parts,
    readonly keys: Keys,
  ) {
    this.shipped = shippedProviders(parts.env);
    this.listings = new Listings(parts, keys);
  }

  /** Why no request can be made. */
  obstacle(): string | undefined {
    return this.current ? undefined : (this.unusable ?? NO_MODEL);
  }

  providers(): Row[] {
    const { registry, settings } = this.parts;
    const added = registry.all("provider").map(({ value }) => value);
    return mergeProviders(this.shipped, added, settings.shell.providers, this.redirect);
  }

  provider(name: string): Row {
    const providers = this.providers();
    const found = providers.find((provider) => provider.name === name);
    if (found) return found;
    // A session that was made with `--agent` remembers its model under this name.
    if (name === "agent") throw new UsageError("That model comes from --agent FILE. Pass it again, or pass --model.");
    const names = providers.map((provider) => provider.name);
    throw new UsageError(
      `There is no provider "${name}".${didYouMean(name, names)} Write PROVIDER:NAME, with one of: ${names.join(", ")}.`,
    );
  }

  /** A model's provider, with the protocol that this model is spoken to in. */
  providerOf(model: ModelInfo): Provider {
    const provider = this.provider(model.provider);
    return { ...provider, protocol: provider.protocolOf?.(model.name) ?? provider.protocol };
  }

  /** Whether a request to it could be made now. */
  isReady(provider: Provider): boolean {
    if (provider.credentials) return Boolean(provider.credentials() ?? this.keys.source(provider));
    return Boolean(provider.create || (provider.keyOptional && provider.baseUrl) || this.keys.source(provider));
  }

  /** Asks for a provider's list again, and takes what that says of the model in use. */
  async refresh(provider: Provider): Promise<void> {
    await this.listings.refresh(provider);
    const { current } = this;
    if (current?.provider !== provider.name) return;
    const info = await this.info(current.id);
    // The user may have switched meanwhile.
    if (this.current?.id === current.id && !isDeepStrictEqual(info, this.current)) this.use(info);
  }

  /** Takes `PROVIDER:NAME`, or a provider alone for its default model. */
  async info(wanted: string): Promise<ModelInfo> {
    const [providerName = "", ...rest] = wanted.split(":").map((piece) => piece.trim());
    const provider = this.provider(providerName);
    const named = rest.join(":") || provider.defaultModel;
    // Only an own server is asked here. A hosted list is read from disk, and may hold a price.
    const needsList = !named || !provider.models?.[named]?.contextWindow || !isOwnServer(provider);
    if (!named && this.listings.isStale(provider)) await this.listings.refresh(provider);
    const listed = needsList ? await this.listings.get(provider) : undefined;
    const name = named ?? listed?.keys().next().value;
    if (!name) return this.failForNoModel(provider);
    const known = provider.catalogue ? (await import("./catalogue.ts")).catalogueFacts(provider.catalogue, name) : {};
    return this.describe(provider, name, { ...known, ...(listed && listedFacts(provider, listed, name)) });
  }

  /** Each fact is the first of: what a refusal taught, the user's setting, the provider's row, and what was `found`. */
  describe(provider: Provider, name: string, found: ModelFacts): ModelInfo {
    const id = `${provider.name}:${name}`;
    const { models, profile } = this.parts.settings.shell;
    const own = models[id];
    const given = provider.models?.[name];
    const learned = this.learned.get(id);
    const contextWindow = learned?.contextWindow ?? own?.context_window ?? given?.contextWindow ?? found.contextWindow;
    return {
      id,
      provider: provider.name,
      name,
      contextWindow,
      maxOutputTokens:
        own?.max_output_tokens ?? given?.maxOutputTokens ?? found.maxOutputTokens ?? usualOutput(name, contextWindow),
      price: given?.price ?? found.price ?? provider.price ?? (provider.local ? { input: 0, output: 0 } : undefined),
      inputs: learned?.inputs ?? given?.inputs ?? found.inputs ?? ["image"],
      tools: learned?.tools ?? given?.tools ?? found.tools ?? true,
      profile: profile === "auto" ? usualProfile(contextWindow) : profile,
    };
  }

  async select(wanted: string): Promise<ModelInfo> {
    return this.use(await this.info(wanted));
  }

  /** Takes what a server's refusal showed, for as long as this process lives. */
  async learn(id: string, facts: Learned): Promise<ModelInfo> {
    this.learned.set(id, { ...this.learned.get(id), ...facts });
    return id === this.current?.id ? this.select(id) : this.info(id);
  }

  options(info: ModelInfo, adjustments: ReadonlySet<Adjustment>, request: RequestOptions = {}): CallOptions {
    const { protocol, models } = this.providerOf(info);
    const own = this.parts.settings.shell.models[info.id];
    // Anthropic needs a limit. Others know their own, and some refuse one that passes it.
    const limited = protocol === "anthropic" || own?.max_output_tokens || models?.[info.name]?.maxOutputTokens;
    return callOptions(protocol, {
      name: info.name,
      effort: request.effort ?? this.effort(info),
      temperature: own?.temperature,
      maxOutputTokens: request.maxOutputTokens ?? (limited ? info.maxOutputTokens : undefined),
      sessionId: this.parts.sessionId(),
      adjustments,
    });
  }

  /** The model for one request. */
  async connect(
    info: ModelInfo,
    adjustments: ReadonlySet<Adjustment> = new Set(),
    request: RequestOptions = {},
  ): Promise<LanguageModelV3> {
    const provider = this.provider(info.provider);
    const effort = adjustedEffort({ effort: request.effort ?? this.effort(info), adjustments });
    const model = provider.create ? await provider.create(info.name) : await this.sdkModel(provider, info.name);
    const inner = (await provider.middleware?.({ model: info, effort, sessionId: this.parts.sessionId() })) ?? [];
    this.refreshInBackground(provider, info);
    const middleware = [...(request.middleware ?? []), ...inner];
    if (middleware.length === 0) return model;
    const { wrapLanguageModel } = await import("./sdk/middleware.ts");
    return wrapLanguageModel({ model, middleware });
  }

  /** A bad address, key or sign-in is the likely reason for an empty list, and the list's own error might quote it. */
  private async failForNoModel(provider: Provider): Promise<never> {
    if (provider.baseUrl) checkAddress(provider.name, provider.baseUrl);
    if (provider.signIn || this.keys.source(provider)) await this.keys.forRequest(provider);
    throw noModelListed(provider, this.listings.faultOf(provider));
  }

  /** A hosted list is asked for beside a request, so that nothing waits for it. Later requests have what it says. */
  private refreshInBackground(provider: Provider, info: ModelInfo): void {
    const wantsList = provider.listModels || info.contextWindow === undefined;
    if (!wantsList || provider.create || isOwnServer(provider) || !this.listings.isStale(provider)) return;
    this.refresh(provider).catch((error) => this.parts.log.write("clai", error));
  }

  private effort({ id }: ModelInfo): Effort | undefined {
    const { shell } = this.parts.settings;
    return shell.effort ?? shell.models[id]?.effort;
  }

  private use(info: ModelInfo): ModelInfo {
    this.current = info;
    this.parts.dispatcher.emit(topics.model, info);
    return info;
  }

  private async sdkModel(provider: Provider, name: string): Promise<LanguageModelV3> {
    const { protocol, baseUrl, headers = {} } = provider;
    const { env, log } = this.parts;
    const noAddress = () => new ModelError("setup", `${provider.name} has no address. Give one with --base-url URL.`);
    if (!provider.connect && !baseUrl) throw noAddress();
    const apiKey = await this.keys.forRequest(provider);
    const identity = JSON.stringify([provider.name, protocol, baseUrl, apiKey, headers, name]);
    const known = this.connected.get(identity);
    if (known && known.connect === provider.connect) return known.model;
    const fetch = modelFetch(env, log, provider);
    let model: LanguageModelV3;
    if (provider.connect) model = await provider.connect({ baseUrl, apiKey, headers, fetch }, name);
    else if (protocol && baseUrl)
      model = await PROTOCOLS[protocol].connect({ baseURL: baseUrl, apiKey: apiKey ?? "", headers, fetch }, name);
    else throw noAddress();
    // This follows `connect`, since a vendor may have a more exact complaint about its address.
    if (baseUrl) checkAddress(provider.name, baseUrl);
    this.connected.set(identity, { model, connect: provider.connect });
    return model;
  }
}

function usualOutput(name: string, contextWindow = Infinity): number {
  const known = claudeOutputLimit(name);
  return Math.floor(known ? Math.min(known, contextWindow / 2) : Math.min(DEFAULT_OUTPUT_TOKENS, contextWindow / 4));
}

function usualProfile(contextWindow = Infinity): ModelInfo["profile"] {
  return contextWindow <= SMALL_WINDOW ? "small" : "full";
}

/** A flag or a setting is checked when it is given, but an address may also come from a variable. */
function checkAddress(provider: string, address: string): void {
  if (/^https?:\/\//i.test(address) && URL.canParse(address)) return;
  const shown = address.replace(/[^/]*@/, "***@");
  const fix = "Write it as http://HOST:PORT or https://HOST, in the variable or setting that gives it.";
  throw new ModelError("setup", `The address of ${provider}, "${shown}", is not a URL. ${fix}`);
}

function noModelListed({ name, local, baseUrl }: Provider, fault: string | undefined): ModelError {
  const forLocal = baseUrl ? "Start its server, or name one" : "Give its --base-url, or name one";
  const cause = fault ? ` (${fault})` : "";
  return new ModelError("setup", `${name} lists no model. ${local ? forLocal : "Name one"}: ${name}:NAME.${cause}`);
}
