import { createRequire } from "node:module";

/** A short SHA-256 of some content, to tell whether it changed. */
export function fingerprint(content: string | Uint8Array): string {
  // Loaded here, since `node:crypto` takes milliseconds that most starts need not spend.
  const crypto: typeof import("node:crypto") = createRequire(import.meta.url)("node:crypto");
  return crypto.createHash("sha256").update(content).digest("hex").slice(0, 32);
}
