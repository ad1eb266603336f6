import type { IncomingMessage, RequestOptions } from "node:http";
import { createRequire } from "node:module";
import type { Readable } from "node:stream";
import { codeOf, messageOf } from "../../kit/errors.ts";
import { formatBytes } from "../../kit/format.ts";
import type { FetchOptions } from "../api/system.ts";
import { bareHost, proxyFor } from "./proxy.ts";

export interface HttpRequest extends Pick<FetchOptions, "method" | "signal" | "redirect" | "checkAddresses"> {
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
  /** Called once the request has left, when there is nothing to do but wait. */
  onSent?(): void;
}

type Env = Readonly<Record<string, string | undefined>>;

const MAX_REDIRECTS = 10;
const UNKNOWN_ISSUER = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)/;

/** HTTP over `node:http`. The global `fetch` ignores proxies, and gives up after 300 s. */
export async function httpRequest(url: URL, request: HttpRequest, env: Env, hops = 0): Promise<IncomingMessage> {
  const response = await send(url, request, env);
  const { statusCode = 0, headers } = response;
  if (![301, 302, 303, 307, 308].includes(statusCode) || !headers.location || request.redirect === "manual") {
    return Object.assign(response, { url: url.href });
  }
  response.destroy();
  if (request.redirect === "error" || hops >= MAX_REDIRECTS) throw new Error(`${url.host} redirects too often.`);
  const next = new URL(headers.location, url);
  // Keys travel in headers of many names, so another origin gets only those that describe the content.
  const kept = Object.entries(request.headers).filter(
    ([name]) => next.origin === url.origin || /^(accept|content-type|user-agent)/i.test(name),
  );
  const repeated = statusCode >= 307 ? request : { ...request, method: "GET", body: undefined };
  return httpRequest(next, { ...repeated, headers: Object.fromEntries(kept) }, env, hops + 1);
}

async function send(url: URL, request: HttpRequest, env: Env): Promise<IncomingMessage> {
  if (!/^https?:$/.test(url.protocol)) throw new Error(`${url.href} is not an http:// or https:// URL.`);
  const proxy = proxyFor(url, env);
  // An import would read every export, and since Node 22 some of those load all of `fetch`.
  const load = createRequire(import.meta.url);
  const client: typeof import("node:http") = load(url.protocol === "https:" ? "node:https" : "node:http");
  const options: RequestOptions = {
    method: request.method,
    headers: request.headers,
    signal: request.signal ?? undefined,
    ...(request.checkAddresses && (await pinAddresses(url, request.checkAddresses, proxy !== undefined))),
    ...(proxy && (await import("./proxy-agent.ts")).throughProxy(url, proxy)),
  };
  return new Promise((resolve, reject) => {
    const outgoing = client.request(url, options, resolve);
    outgoing.on("error", (error) => {
      if (request.signal?.aborted) return reject(request.signal.reason);
      const route = proxy ? `${url.host} through the proxy ${proxy.host}` : url.host;
      const code = codeOf(error);
      const fix = UNKNOWN_ISSUER.test(code ?? "") ? ". To trust it, set NODE_EXTRA_CA_CERTS to its CA's PEM file." : "";
      reject(Object.assign(new Error(`Cannot reach ${route}: ${messageOf(error)}${fix}`), { code }));
    });
    // A string would be encoded twice: once to count its bytes.
    outgoing.end(typeof request.body === "string" ? Buffer.from(request.body) : request.body, request.onSent);
  });
}

/** Connects to the addresses that were checked, so that a second look-up cannot swap them. */
async function pinAddresses(
  url: URL,
  check: NonNullable<FetchOptions["checkAddresses"]>,
  proxied: boolean,
): Promise<RequestOptions> {
  const { lookup } = await import("node:dns/promises");
  const found = await lookup(bareHost(url), { all: true }).catch((error) => {
    // Behind a proxy, outside names often resolve only there.
    if (proxied) return [];
    throw new Error(`Cannot reach ${url.host}: ${messageOf(error)}`);
  });
  await check(found.map(({ address }) => address));
  const [first] = found;
  if (proxied || !first) return {};
  return {
    agent: false,
    lookup: (_name, { all }, done) => (all ? done(null, found) : done(null, first.address, first.family)),
  };
}

/** The response's body, decompressed, as a web stream that fails past `maxBytes`. */
export async function bodyOf(response: IncomingMessage, maxBytes = Infinity): Promise<ReadableStream<Uint8Array>> {
  const chunks = (await decompressed(response))[Symbol.asyncIterator]();
  let size = 0;
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) return controller.close();
      size += value.length;
      if (size <= maxBytes) return controller.enqueue(value);
      response.destroy();
      throw new Error(`The response is over ${formatBytes(maxBytes)}.`);
    },
    cancel: () => void response.destroy(),
  });
}

/** At most the first `maxBytes` of a response's body, decompressed. The rest is never read. */
export async function readStart(response: IncomingMessage, maxBytes: number): Promise<Buffer<ArrayBuffer>> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of await decompressed(response)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= maxBytes) break;
  }
  return Buffer.concat(chunks, Math.min(size, maxBytes));
}

export async function decompressed(response: IncomingMessage): Promise<Readable> {
  const encoding = response.headers["content-encoding"] ?? "";
  if (!/^(gzip|deflate|br)$/.test(encoding)) return response;
  const [zlib, { pipeline }] = await Promise.all([import("node:zlib"), import("node:stream")]);
  // The reader of the last stream sees any error.
  return pipeline(response, encoding === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip(), () => {});
}

export function headerPairs({ headersDistinct }: IncomingMessage): [string, string][] {
  return Object.entries(headersDistinct).map(([name, values]) => [name, values?.join(", ") ?? ""]);
}
