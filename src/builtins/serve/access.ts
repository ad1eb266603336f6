import { createHash, timingSafeEqual } from "node:crypto";
import { UsageError } from "clai";
import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { Refusal } from "./problem.ts";

/** Who may call. A list that is `["*"]` allows all. */
export interface Access {
  readonly hosts: readonly string[];
  readonly origins: readonly string[];
  readonly token: string | undefined;
}

export function hostList(entries: readonly string[]): string[] {
  return allowList(
    "--allowed-hosts",
    entries,
    "a bare name such as example.com or [::1], with no scheme or port",
    (entry) => (/^(\[[\da-f:.]+\]|[^\s,:/[\]]+)$/i.test(entry) ? entry.toLowerCase() : undefined),
  );
}

export function originList(entries: readonly string[]): string[] {
  return allowList("--allowed-origins", entries, "an origin such as https://example.com:8443", (entry) => {
    const url = !/[\s,]/.test(entry) && URL.canParse(entry) ? new URL(entry) : undefined;
    return url?.host ? `${url.protocol}//${url.host}` : undefined;
  });
}

function allowList(
  flag: string,
  entries: readonly string[],
  wanted: string,
  read: (entry: string) => string | undefined,
): string[] {
  if (entries.includes("*")) return ["*"];
  return (entries.length > 0 ? entries : [""]).map((entry) => {
    const value = read(entry);
    if (!value) throw new UsageError(`${flag}: "${entry}" is not ${wanted}.`);
    return value;
  });
}

const allows = (list: readonly string[], value: string) => list[0] === "*" || list.includes(value);
const digest = (text: string) => createHash("sha256").update(text).digest();

/** The checks, in order. A browser sends its preflight without the token, so CORS comes before that. */
export function guards({ hosts, origins, token }: Access): MiddlewareHandler[] {
  return [
    async (context, next) => {
      const name = (context.req.header("host") ?? "").replace(/:\d*$/, "").toLowerCase();
      if (!allows(hosts, name)) return context.text(`Invalid host header. Allowed hosts: ${hosts.join(", ")}`, 400);
      const origin = context.req.header("origin");
      if (origin !== undefined && !allows(origins, origin.toLowerCase()))
        throw new Refusal(403, `The origin ${origin} is not allowed. List it with --allowed-origins.`);
      await next();
      // agentapi answers a preflight with 200, where hono says 204.
      if (context.req.method === "OPTIONS") context.res = new Response(null, { headers: context.res.headers });
    },
    cors({
      origin: (origin) => origin,
      allowMethods: ["GET", "POST", "PUT", "DELETE", "OPTIONS"],
      allowHeaders: ["Accept", "Authorization", "Content-Type", "X-CSRF-Token"],
      exposeHeaders: ["Link"],
      credentials: true,
      maxAge: 300,
    }),
    (context, next) => {
      const given = /^Bearer +(.*)$/i.exec(context.req.header("authorization") ?? "")?.[1] ?? "";
      if (token && !timingSafeEqual(digest(given), digest(token)))
        throw new Refusal(
          401,
          "Send the header Authorization: Bearer TOKEN, with the token that clai serve was given or printed.",
        );
      return next();
    },
  ];
}
