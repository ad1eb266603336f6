import type { Connection, z } from "clai";

/** Asks a provider for JSON of a known shape. `path` is relative to its address, and a `body` makes it a POST. */
export async function askJson<Schema extends z.ZodType>(
  { baseUrl = "", apiKey, headers, fetch }: Connection,
  path: string,
  schema: Schema,
  { signal, body }: { signal: AbortSignal | undefined; body?: object },
): Promise<z.output<Schema>> {
  const url = new URL(path, baseUrl.replace(/\/?(?=\?|$)/, "/"));
  for (const [name, value] of new URL(baseUrl).searchParams) url.searchParams.append(name, value);
  const response = await fetch(url, {
    headers: { ...(apiKey && { authorization: `Bearer ${apiKey}` }), "content-type": "application/json", ...headers },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    signal,
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${url.host} answers HTTP ${response.status} at ${url.pathname}.`);
  return schema.parse(JSON.parse(text));
}
