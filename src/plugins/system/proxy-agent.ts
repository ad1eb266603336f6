import type { RequestOptions } from "node:https";
import { checkServerIdentity } from "node:tls";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { bareHost } from "./proxy.ts";

export function throughProxy(url: URL, proxy: URL): RequestOptions {
  if (url.protocol !== "https:") return { agent: new HttpProxyAgent(proxy) };
  // For a host that is an IP address, the agent would have the certificate checked against "localhost".
  const host = bareHost(url);
  return { agent: new HttpsProxyAgent(proxy), checkServerIdentity: (_, cert) => checkServerIdentity(host, cert) };
}
