import { revealControls } from "../../kit/controls.ts";
import type { Offer } from "../../plugins/api/system.ts";
import type { Using } from "./parts.ts";

type Parts = Using<"host" | "reloads" | "trust" | "registry">;

/** All that the project offers, one entry a line, and those that are not yet approved. */
export function reviewOffers(parts: Parts): { listing: string; waiting: Offer[] } {
  const offers = parts.reloads.offers();
  const waiting = parts.reloads.awaitingTrust();
  const lines = offers.map((offer) =>
    revealControls(`${offer.name} (${waiting.includes(offer) ? "off" : "approved"}): ${offer.detail}`),
  );
  return { listing: lines.join("\n") || "This project offers nothing that needs your trust.", waiting };
}

export async function trust(parts: Parts): Promise<void> {
  await parts.reloads.renewOffers();
  const { listing, waiting } = reviewOffers(parts);
  parts.host.ui.print(listing);
  if (waiting.length === 0) return;
  const which = waiting.length < parts.reloads.offers().length ? "What is off" : "All of this";
  const answer = await parts.host.ui.confirm(`${which} will run as you, or instruct the model. Approve it?`);
  if (answer.status !== "answered" || !answer.value) return;
  const owners = parts.registry.all("offer").flatMap(({ owner, value }) => (waiting.includes(value) ? [owner] : []));
  for (const offer of waiting) parts.trust.set(offer, true);
  parts.host.ui.print(`Approved ${waiting.map(({ name }) => revealControls(name)).join(", ")}.`);
  await parts.reloads.apply(({ id }) => owners.includes(id));
}
