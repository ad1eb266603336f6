/**
 * Providers' packages join a path to an address as text, which puts the path inside a query such as `?api-version=1`.
 * This moves that query to the end. An address with a `#` is whole as it stands, since what follows is never sent.
 */
export function withQueryLast(url: string, address = ""): string {
  const joined = address.replace(/\/$/, "");
  const [, base, query] = /^([^?#]*?)\/?\?([^#]*)$/.exec(joined) ?? [];
  if (base === undefined || !url.startsWith(`${joined}/`)) return url;
  const rest = url.slice(joined.length);
  return `${base}${rest}${rest.includes("?") ? "&" : "?"}${query}`;
}
