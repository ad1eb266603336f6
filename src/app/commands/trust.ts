import { revealControls } from "../../kit/controls.ts";
import type { Offer } from "../../plugins/api/system.ts";
import type { App } from "../app.ts";

/** All that the project offers, one entry a line, and those that are not yet approved. */
export function reviewOffers(app: App): { listing: string; waiting: Offer[] } {
  const offers = app.reloads.offers();
  const waiting = offers.filter((offer) => !app.core.trust.trusts(offer));
  const lines = offers.map((offer) =>
    revealControls(`${offer.name} (${waiting.includes(offer) ? "off" : "approved"}): ${offer.detail}`),
  );
  return { listing: lines.join("\n") || "This project offers nothing that needs your trust.", waiting };
}

export async function trust(app: App): Promise<void> {
  const { listing, waiting } = reviewOffers(app);
  app.frontend.print(listing);
  if (waiting.length === 0) return;
  const answer = await app.frontend.confirm("All of this will run as you, or instruct the model. Approve it?");
  if (answer.status !== "answered" || !answer.value) return;
  const owners = app.core.registry.all("offer").flatMap(({ owner, value }) => (waiting.includes(value) ? [owner] : []));
  for (const offer of waiting) app.core.trust.set(offer, true);
  await app.reloads.apply(({ id }) => owners.includes(id));
}
