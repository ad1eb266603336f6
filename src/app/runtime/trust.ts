import { fingerprint } from "../../kit/fingerprint.ts";
import type { Offer } from "../../plugins/api/system.ts";
import type { SettingsStore } from "../store/settings-store.ts";

/** Stands for the project in the approvals that hold in all of them. */
const EVERY_PROJECT = "";
/** A notice names this many offers, and counts the rest. */
const NAMED = 3;

/** What the user approved in this project. It is stored outside the repository, and tied to the content. */
export class Trust {
  constructor(
    private readonly store: SettingsStore,
    private readonly project: string,
    private readonly repository: string,
    private readonly trustAll: boolean,
  ) {}

  trusts(offer: Offer): boolean {
    if (this.trustAll) return true;
    const row = this.store.trust(this.placeOf(offer), offer.name);
    if (!row) return !offer.everywhere && this.isApprovedInRepository(offer);
    if (row.approved !== 1) return false;
    if (row.fingerprint === fingerprint(offer.content)) return true;
    if (offer.formerContent === undefined || row.fingerprint !== fingerprint(offer.formerContent)) return false;
    try {
      this.set(offer, true);
    } catch {
      // On a read-only store the former approval stands.
    }
    return true;
  }

  set(offer: Offer, approved: boolean): void {
    this.store.setTrust(this.placeOf(offer), offer.name, fingerprint(offer.content), approved);
  }

  /**
   * Takes back every approval that holds here, and returns their names. It goes by the store, since an open session
   * may still run an offer whose files are gone, and the files may come back.
   */
  revokeAll(): string[] {
    const inherited = this.store.approvals(this.repository).filter(({ name }) => !this.store.trust(this.project, name));
    const held = [
      ...[...inherited, ...this.store.approvals(this.project)].map((row) => ({ ...row, place: this.project })),
      ...this.store.approvals(EVERY_PROJECT).map((row) => ({ ...row, place: EVERY_PROJECT })),
    ];
    for (const row of held) this.store.setTrust(row.place, row.name, row.fingerprint, false);
    return held.map(({ name }) => name);
  }

  /** What to tell the user of offers that are new, or whose approval lapsed. Each is told once. */
  news(offers: readonly Offer[]): string[] {
    const untrusted = offers.filter((offer) => !this.trusts(offer));
    const named = (approved: number | undefined) =>
      untrusted.filter((offer) => this.store.trust(this.placeOf(offer), offer.name)?.approved === approved);
    const [fresh, lapsed] = [named(undefined), named(1)];
    try {
      for (const offer of [...fresh, ...lapsed]) this.set(offer, false);
    } catch {
      // On a read-only store the user is told again next time.
    }
    const ofProject = fresh.filter(({ everywhere }) => !everywhere);
    const ofHome = fresh.filter(({ everywhere }) => everywhere);
    const found = [
      ...(ofHome.length > 0 ? [`Your home folder has ${list(ofHome)}.`] : []),
      ...(ofProject.length > 0 ? [`This project offers ${list(ofProject)}.`] : []),
    ];
    return [
      ...(fresh.length > 0 ? [`${found.join(" ")} All of it is off until you approve it: /trust, or clai trust.`] : []),
      ...(lapsed.length > 0
        ? [`Your approval of ${list(lapsed)} lapsed, as it changed. Review it: /trust, or clai trust.`]
        : []),
    ];
  }

  private placeOf({ everywhere }: Offer): string {
    return everywhere ? EVERY_PROJECT : this.project;
  }

  /** In a linked worktree, what was approved in the main one holds, until the user says otherwise here. */
  private isApprovedInRepository({ name, content }: Offer): boolean {
    const row = this.repository === this.project ? undefined : this.store.trust(this.repository, name);
    // An offer may hold the paths of its files.
    const forms = [content, content.split(this.project).join(this.repository)];
    return row?.approved === 1 && forms.some((form) => row.fingerprint === fingerprint(form));
  }
}

/** What to tell a session of offers that another process has taken the approval from. */
export function revocationNews(offers: readonly Offer[]): string {
  return `Your approval of ${list(offers)} was revoked, or lapsed in another session. Review it: /trust.`;
}

function list(offers: readonly Offer[]): string {
  const names = offers.map(({ name }) => name);
  if (names.length <= NAMED + 1) return names.join(", ");
  return `${names.slice(0, NAMED).join(", ")} and ${names.length - NAMED} more`;
}
