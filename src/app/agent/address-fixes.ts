/** LM Studio says "Unexpected endpoint", with a 200. */
const PATH_STATUSES = [200, 404, 405];
const NO_SUCH_PATH = /not found|not allowed|cannot POST|invalid URL|unexpected endpoint/i;
/** A 404 is also the answer for a model that the server does not have. */
const ABOUT_A_MODEL = /model|deployment/i;

/** Adds what to check to a server's refusal, if that is of the request's path. */
export function withPathFix(message: string, status: number, url: string | undefined): string {
  const isOfPath = PATH_STATUSES.includes(status) && NO_SUCH_PATH.test(message) && !ABOUT_A_MODEL.test(message);
  if (!isOfPath || !url || !URL.canParse(url)) return message;
  // The rest of an address may hold a password or a key.
  const { origin, pathname } = new URL(url);
  const fix = /\/v\d/.test(pathname)
    ? "Check the base URL, and that the server speaks this protocol."
    : "Most servers want a base URL that ends in /v1.";
  return `${message.replace(/\.$/, "")}. Nothing is served at ${origin}${pathname}. ${fix}`;
}

/** For a connection that was refused. */
export function withListenerFix(message: string): string {
  const fix = message.includes("through the proxy")
    ? "Start the proxy, or name this host in NO_PROXY."
    : "Start the server, or check its address, which --base-url sets.";
  return `${message}. ${fix}`;
}
