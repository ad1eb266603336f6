import type { Effect } from "clai";
import ipaddr from "ipaddr.js";

const KINDS: Readonly<Record<string, string>> = {
  loopback: "loopback",
  // 0.0.0.0 and :: reach this machine.
  unspecified: "loopback",
  linkLocal: "link-local",
  private: "private",
  uniqueLocal: "private",
  carrierGradeNat: "private",
};

/** A URL as a model writes it. `base` is for a redirect's location. */
export function parseUrl(text: string, base?: URL): URL {
  const given = text.trim();
  const full = base || /^[a-z][a-z\d+.-]*:(?!\d+(\/|$))/i.test(given) ? given : `https://${given}`;
  if (!URL.canParse(full, base?.href)) throw new Error(`"${text}" is not a URL. Give one like https://example.com/a.`);
  const url = new URL(full, base);
  if (!/^https?:$/.test(url.protocol)) throw new Error(`Only http:// and https:// can be fetched, not ${url.protocol}`);
  if (url.username || url.password) throw new Error("A URL with a user name or a password is not fetched.");
  return url;
}

/** What kind of address this is, unless it is one of the public internet. A name is judged by its spelling alone. */
export function nonPublicKind(host: string): string | undefined {
  const bare = host.replace(/^\[|\]$/g, "");
  if (/(^|\.)localhost\.?$/i.test(bare)) return "loopback";
  if (!ipaddr.isValid(bare)) return undefined;
  const address = ipaddr.process(bare);
  const range = address.range();
  // NAT64 carries an IPv4 address in the last four bytes. On such a network every IPv4 site looks like this.
  if (range === "rfc6052" && address.match(ipaddr.parseCIDR("64:ff9b::/96")))
    return nonPublicKind(address.toByteArray().slice(-4).join("."));
  // Of IPv6, only 2000::/3 is given out.
  const routed = address.kind() === "ipv4" || address.match(ipaddr.parseCIDR("2000::/3"));
  return range === "unicast" && routed ? undefined : (KINDS[range] ?? "reserved");
}

/** The effect of fetching a URL. It insists on a question if the host, or any address it resolved to, is not public. */
export function effectOf(url: URL, resolved: readonly string[] = []): Effect {
  const effect = { kind: "network", url: url.href } as const;
  for (const address of [url.hostname, ...resolved]) {
    const kind = nonPublicKind(address);
    const subject = address === url.hostname ? address : `${url.hostname} leads to ${address}, which`;
    if (kind) return { ...effect, insist: `${subject} is a ${kind} address.` };
  }
  return effect;
}
