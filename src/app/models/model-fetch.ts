import type { Log } from "../../plugins/log.ts";
import { bodyOf, decompressed, headerPairs, httpRequest, stopReading } from "../../plugins/system/http.ts";
import { eventStream } from "./event-stream.ts";

const SECRET_HEADER = /auth|key|token|secret|cookie/i;

/** The `fetch` that providers get. It returns only what they read, since a real `Response` takes long to load. */
export function modelFetch(env: Readonly<Record<string, string | undefined>>, log: Log, secret: readonly string[]) {
  const send = async (
    url: string,
    init: { method: string; headers: Record<string, string>; body: string; signal?: AbortSignal },
  ) => {
    log.debug("clai", () => {
      const hidden = (name: string) => SECRET_HEADER.test(name) || secret.includes(name.toLowerCase());
      const headers = Object.entries(init.headers).map(([name, value]) => `${name}: ${hidden(name) ? "***" : value}`);
      return [`${init.method} ${url.replace(/\/\/[^/]*@/, "//***@")}`, ...headers, init.body].join("\n");
    });
    // A provider given no key still sends the header, empty, and some servers refuse that.
    const headers = Object.fromEntries(
      Object.entries(init.headers).filter(([, value]) => !/^(Bearer)?\s*$/.test(value)),
    );
    const response = await httpRequest(new URL(url), { ...init, headers }, env);
    const { statusCode: status = 0, statusMessage: statusText } = response;
    const streams = response.headers["content-type"]?.startsWith("text/event-stream");
    log.debug("clai", () => `HTTP ${status} ${statusText}`);
    return {
      ok: status < 300,
      status,
      statusText,
      headers: new Map(headerPairs(response)),
      body: streams
        ? eventStream(await decompressed(response), (ms) => setTimeout(stopReading(response), ms))
        : await bodyOf(response),
    };
  };
  return send as unknown as typeof fetch;
}
