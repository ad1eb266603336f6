import type { FetchOptions } from "../api/system.ts";
import { bodyOf, headerPairs, httpRequest } from "./http.ts";

/** `fetch`, over our own HTTP. */
export async function fetchResponse(
  url: URL,
  options: FetchOptions,
  env: Readonly<Record<string, string | undefined>>,
): Promise<Response> {
  // A Request turns every kind of body into bytes, and sets its content type.
  const request = new Request(url, { ...options, signal: undefined });
  const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
  const headers = { "user-agent": "clai", "accept-encoding": "gzip, br", ...Object.fromEntries(request.headers) };
  const incoming = await httpRequest(url, { ...options, method: request.method, headers, body }, env);
  const { statusCode: status = 500, statusMessage: statusText } = incoming;
  const empty = [204, 205, 304].includes(status) || request.method === "HEAD";
  if (empty) incoming.resume();
  const stream = empty ? null : await bodyOf(incoming, options.maxBytes);
  const response = new Response(stream, { status, statusText, headers: headerPairs(incoming) });
  return Object.defineProperty(response, "url", { value: incoming.url });
}
