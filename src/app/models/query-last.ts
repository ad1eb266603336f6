/**
 * Providers' packages join a path to an address as text, which puts the path inside a query such as `?api-version=1`.
 * This moves that query to the end. An address with a `#` is whole as it stands, since what follows is never sent.
 */
export function withQueryLast(url: string, address = ""): string {
  if (!/^[^#]*\?[^#]*$/.test(address) || !URL.canParse(address) || !URL.canParse(url)) return url;
  // Some packages escape what they have joined, and some do not.
  const { href, search } = new URL(address);
  const joined = new URL(url).href;
  const start = href.replace(/\/$/, "");
  if (!joined.startsWith(`${start}/`)) return url;
  const rest = joined.slice(start.length);
  return `${href.replace(/\/?\?.*/, "")}${rest}${rest.includes("?") ? search.replace("?", "&") : search}`;
}
