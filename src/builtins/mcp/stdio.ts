import { once } from "node:events";
import { resolve } from "node:path";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { type JSONRPCMessage, JSONRPCMessageSchema } from "@modelcontextprotocol/sdk/types.js";
import { type Child, formatBytes, messageOf, oneLine, type PluginHost, withDeadline } from "clai";
import type { Launch } from "./config.ts";

/** A transport, and what only its kind knows. */
export interface Link {
  readonly transport: Transport;
  goodbye?(): Promise<void>;
  expired?(error: unknown): boolean;
  explain?(error: unknown): string | undefined;
}

export interface LinkEvents {
  stderr(text: string): void;
  log(text: string): void;
  /** The server went away by itself. */
  lost(why: string): void;
}

const MAX_LINE = 64 * 1024 * 1024;
const DRAIN_MS = 1000;

/** JSON-RPC over a child's pipes. The SDK's own transport would leave behind what a launcher such as npx starts. */
export function stdioLink(host: PluginHost, { command = "", args, env, cwd = "" }: Launch, events: LinkEvents): Link {
  let child: Child | undefined;
  let partial = "";

  const receive = (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) {
      const message = parse(line);
      if (message) transport.onmessage?.(message);
      else if (line.trim()) events.log(`skipped a line that is not JSON-RPC: ${oneLine(line, 300)}`);
    }
    if (partial.length <= MAX_LINE) return;
    partial = "";
    events.lost(`It sent a line of over ${formatBytes(MAX_LINE)}.`);
  };

  const watch = async (running: Child) => {
    const drained = Promise.allSettled([once(running.stdout, "close"), once(running.stderr, "close")]);
    const why = await running.exited.then(
      ({ code, signal }) => (signal ? `It was ended by ${signal}.` : `It exited with code ${code}.`),
      messageOf,
    );
    await running.stop();
    // Its last words may still be in the pipes.
    await withDeadline(drained, DRAIN_MS, "The pipes are held open.").catch(() => {});
    events.lost(why);
    transport.onclose?.();
  };

  const transport: Transport = {
    async start() {
      child = host.spawn(command, args, { env, cwd: resolve(host.roots.cwd, cwd), stdin: true });
      child.stdout.setEncoding("utf8").on("data", receive);
      child.stderr.setEncoding("utf8").on("data", events.stderr);
      void watch(child);
    },
    async send(message) {
      child?.stdin?.write(`${JSON.stringify(message)}\n`);
    },
    async close() {
      child?.stdin?.end();
      await child?.stop();
    },
  };
  return { transport };
}

function parse(line: string): JSONRPCMessage | undefined {
  try {
    return JSONRPCMessageSchema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
