import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { revealControls } from "../../kit/controls.ts";
import type { Offer } from "../../plugins/api/system.ts";
import { topics } from "../../plugins/api/topics.ts";
import type { Plugin } from "../../plugins/plugin.ts";
import type { Using } from "./parts.ts";

type Parts = Using<"host" | "reloads" | "trust" | "registry">;

/** Folders are looked into this deep, which also ends a loop of links. */
const MAX_DEPTH = 3;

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
  await parts.reloads.renewOffers((plugin) => hasNewSources(parts, plugin));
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

/** Offers are made while a plugin activates, so it knows nothing of what a `git pull` has brought since. */
function hasNewSources({ host }: Parts, { id, scope }: Plugin): boolean {
  const paths = host.provided(topics.offerSources).flatMap(({ owner, data }) => (owner === id ? data : []));
  return paths.some((path) => changedSince(path, scope?.createdAt ?? 0));
}

function changedSince(path: string, time: number, depth = 0): boolean {
  try {
    const stats = statSync(path);
    if (stats.ctimeMs > time) return true;
    const names = stats.isDirectory() && depth < MAX_DEPTH ? readdirSync(path) : [];
    return names.some((name) => changedSince(join(path, name), time, depth + 1));
  } catch {
    // Most are not there, and the plugin reports one that it cannot read.
    return false;
  }
}
