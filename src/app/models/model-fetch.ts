import type { IncomingMessage } from "node:http";
import { oneLine } from "../../kit/clip.ts";
import type { Provider } from "../../plugins/api/models.ts";
import type { Log } from "../../plugins/log.ts";
import { readRequest, toResponse } from "../../plugins/system/fetch.ts";
import { decompressed, type HttpRequest, httpRequest, readStart } from "../../plugins/system/http.ts";
import { withQueryLast } from "./query-last.ts";
import { replyBody } from "./reply-body.ts";

const SECRET_HEADER = /auth|key|token|secret|cookie/i;
const MAX_ERROR_BYTES = 256 * 1024;

/** The `fetch` that providers get: with proxies, size limits and `--debug`, which hides their own headers too. */
export function modelFetch(
  env: Readonly<Record<string, string | undefined>>,
  log: Log,
  { baseUrl, headers: own = {} }: Pick<Provider, "baseUrl" | "headers">,
): typeof fetch {
  const secret = Object.keys(own).map((name) => name.toLowerCase());
  return async (input, init) => {
    const { url, request } = await readRequest(typeof input === "string" ? withQueryLast(input, baseUrl) : input, init);
    log.debug("clai", () => describe(url, request, secret));
    // A provider given no key still sends the header, empty, and some servers refuse that.
    const headers = Object.entries(request.headers).filter(([, value]) => !/^(Bearer)?\s*$/.test(value));
    // Node loads `Response` on its first use, which is best spent while the model has yet to answer.
    const onSent = () => new Response();
    const incoming = await httpRequest(url, { ...request, headers: Object.fromEntries(headers), onSent }, env);
    log.debug("clai", () => `HTTP ${incoming.statusCode} ${incoming.statusMessage}`);
    return toResponse(incoming, request, (response) => bodyOf(response, url));
  };
}

async function bodyOf(incoming: IncomingMessage, url: URL): Promise<BodyInit> {
  const { statusCode = 500, headers } = incoming;
  // The start of an error's body says what went wrong.
  if (statusCode >= 300) return readStart(incoming, MAX_ERROR_BYTES);
  const binary = !/^text\/|json/i.test(headers["content-type"] ?? "text/plain");
  const body = replyBody(await decompressed(incoming), { binary });
  return headers["content-type"]?.includes("json") ? body.pipeThrough(failingOnError(url)) : body;
}

/** Some servers send an error as JSON with a 200. A package that waits for events would see only an empty stream. */
function failingOnError(url: URL): TransformStream<Uint8Array, Uint8Array> {
  const start: Uint8Array[] = [];
  let size = 0;
  return new TransformStream({
    transform(chunk, controller) {
      size += chunk.length;
      if (size <= MAX_ERROR_BYTES) start.push(chunk);
      controller.enqueue(chunk);
    },
    flush() {
      const responseBody = Buffer.concat(start).toString();
      const error = errorIn(responseBody);
      if (!error) return;
      const code = Number(error.code);
      const statusCode = code >= 400 && code < 600 ? code : 200;
      throw Object.assign(new Error(`The server sent an error: ${oneLine(responseBody, 600)}`), {
        url: url.origin + url.pathname,
        statusCode,
        responseBody,
      });
    },
  });
}

function errorIn(text: string): { code?: unknown } | undefined {
  try {
    return [JSON.parse(text)].flat()[0].error;
  } catch {
    return undefined;
  }
}

function describe(url: URL, { method, headers, body = "" }: HttpRequest, secret: readonly string[]): string {
  const hidden = (name: string) => SECRET_HEADER.test(name) || secret.includes(name);
  return [
    `${method} ${url.href.replace(/\/\/[^/]*@/, "//***@")}`,
    ...Object.entries(headers).map(([name, value]) => `${name}: ${hidden(name) ? "***" : value}`),
    typeof body === "string" ? body : `(${body.length} bytes)`,
  ].join("\n");
}
