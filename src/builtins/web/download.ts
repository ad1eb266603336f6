import { anySignal, type Effect, type PluginHost, type ToolCall, unlessAborted } from "clai";
import { effectOf, parseUrl } from "./addresses.ts";

export interface Limits {
  readonly timeout_s: number;
  readonly max_bytes: number;
}

export interface Download {
  /** Where the redirects ended. */
  readonly url: URL;
  readonly response: Response;
  readonly bytes: Buffer;
  /** There was more than `max_bytes`. */
  readonly cut: boolean;
}

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const ACCEPT = "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5";

/** Follows redirects by hand, so that each new host, and each name that leads somewhere private, passes the gate. */
export async function download(host: PluginHost, first: URL, call: ToolCall, limits: Limits): Promise<Download> {
  const clock = new Clock(limits.timeout_s, first);
  const signal = anySignal(call.signal, clock.signal);
  const passed = new Set([keyOf(first, effectOf(first))]);
  const pass = async (url: URL, resolved?: readonly string[]) => {
    signal.throwIfAborted();
    const effect = effectOf(url, resolved);
    // A gate may judge by the whole URL, so even a host that has passed is checked.
    if (passed.has(keyOf(url, effect)) && (await host.gate.check(effect, call)) !== "deny") return;
    const refusal = await clock.pausedFor(host.gate.request(call, [effect]));
    if (refusal) throw new Error(`${url.href} was not fetched. ${effect.insist ? `${effect.insist} ` : ""}${refusal}`);
    passed.add(keyOf(url, effect));
  };

  try {
    for (let url = first, hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const checkAddresses = (resolved: readonly string[]) => pass(url, resolved);
      const request = host.fetch(url, { redirect: "manual", headers: { accept: ACCEPT }, signal, checkAddresses });
      // A name look-up does not heed the signal.
      const response = await unlessAborted(request, signal);
      const location = REDIRECTS.includes(response.status) && response.headers.get("location");
      if (!location) return { url, response, ...(await readUpTo(response, limits.max_bytes)) };
      await response.body?.cancel();
      url = parseUrl(location, url);
      // Before the look-up, which would already tell that name's owner something.
      await pass(url);
    }
    throw new Error(`${first.href} redirects more than ${MAX_REDIRECTS} times.`);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    clock.stop();
  }
}

/** Leave to reach a host as a public one is no leave to reach it at a private address. */
function keyOf(url: URL, { insist }: Effect): string {
  return `${url.host} ${insist ? "private" : "public"}`;
}

async function readUpTo({ body }: Response, limit: number): Promise<Pick<Download, "bytes" | "cut">> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, limit)), cut: size > limit };
}

/** A time limit that does not count the time that the user takes to answer. */
class Clock {
  private readonly expiry = new AbortController();
  readonly signal = this.expiry.signal;
  private timer: NodeJS.Timeout | undefined;
  private since = 0;
  private leftMs: number;

  constructor(
    private readonly seconds: number,
    private readonly url: URL,
  ) {
    this.leftMs = seconds * 1000;
    this.start();
  }

  async pausedFor<Result>(waiting: Promise<Result>): Promise<Result> {
    this.stop();
    try {
      return await waiting;
    } finally {
      this.start();
    }
  }

  stop(): void {
    clearTimeout(this.timer);
    this.leftMs -= performance.now() - this.since;
  }

  private start(): void {
    const expire = () => this.expiry.abort(new Error(`${this.url.host} took over ${this.seconds} s (web.timeout_s).`));
    this.since = performance.now();
    // The request keeps the process alive; after a cancel, nothing should.
    this.timer = setTimeout(expire, Math.max(0, this.leftMs)).unref();
  }
}
