import type { Services } from "./services.ts";

/** Two plugins want one name. Neither is dropped; the one earlier in the plugin order has it. */
export function warnOfClash(
  services: Services,
  what: string,
  rival: string | undefined,
  id: string,
  fix: string,
): void {
  if (rival !== undefined) services.dispatcher.problem("warning", `Both ${rival} and ${id} register ${what}. ${fix}`);
}
