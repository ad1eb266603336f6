import { dirname, join } from "node:path";
import type { Json } from "../../plugins/api/messages.ts";
import type { Credential } from "../../plugins/api/sign-in.ts";
import { parseValue } from "../../plugins/setting-values.ts";
import type { PluginRecords } from "../../plugins/sources/declared.ts";
import type { Database } from "./database.ts";

export interface TrustRow {
  readonly fingerprint: string;
  readonly approved: number;
}

/** Credentials are state of an owner that no plugin can be. In `api_keys`, an older clai would send one as a key. */
const SIGN_INS = "clai/sign-ins";

/** `settings.db`. Each write touches one row, so two windows never undo each other's changes. */
export class SettingsStore implements PluginRecords {
  constructor(readonly db: Database) {}

  settings(): Map<string, Json> {
    const rows = this.db.all<{ key: string; value: string }>("SELECT key, value FROM settings");
    return new Map(rows.map(({ key, value }) => [key, parseValue(value)]));
  }

  /** In each setter, undefined deletes the row. */
  setSetting(key: string, value: Json | undefined): void {
    if (value === undefined) this.db.run("DELETE FROM settings WHERE key = ?", key);
    else this.db.run("REPLACE INTO settings VALUES (?, ?)", key, JSON.stringify(value));
  }

  modules(): Map<string, string> {
    const rows = this.db.all<{ id: string; module: string }>("SELECT id, module FROM plugin_modules");
    return new Map(rows.map(({ id, module }) => [id, module]));
  }

  setModule(id: string, module: string | undefined): void {
    if (module === undefined) this.db.run("DELETE FROM plugin_modules WHERE id = ?", id);
    else this.db.run("REPLACE INTO plugin_modules VALUES (?, ?)", id, module);
  }

  switches(): Map<string, boolean> {
    const rows = this.db.all<{ id: string; enabled: number }>("SELECT id, enabled FROM plugin_switches");
    return new Map(rows.map(({ id, enabled }) => [id, enabled === 1]));
  }

  setSwitch(id: string, enabled: boolean | undefined): void {
    if (enabled === undefined) this.db.run("DELETE FROM plugin_switches WHERE id = ?", id);
    else this.db.run("REPLACE INTO plugin_switches VALUES (?, ?)", id, Number(enabled));
  }

  apiKey(provider: string): string | undefined {
    return this.db.get<{ key: string }>("SELECT key FROM api_keys WHERE provider = ?", provider)?.key;
  }

  setApiKey(provider: string, key: string | undefined): void {
    // A deleted key must not linger in a free page.
    this.db.get("PRAGMA secure_delete = ON");
    if (key === undefined) this.db.run("DELETE FROM api_keys WHERE provider = ?", provider);
    else this.db.run("REPLACE INTO api_keys VALUES (?, ?)", provider, key);
  }

  credential(provider: string): Credential | undefined {
    const json = this.state("", SIGN_INS, provider);
    return json === undefined ? undefined : JSON.parse(json);
  }

  setCredential(provider: string, credential: Credential | undefined): void {
    this.db.get("PRAGMA secure_delete = ON");
    if (credential) this.setState("", SIGN_INS, provider, JSON.stringify(credential));
    else this.db.run("DELETE FROM state WHERE project = '' AND owner = ? AND key = ?", SIGN_INS, provider);
  }

  /** The file whose lock is held while a credential changes. */
  get signInLock(): string {
    return this.db.file ? join(dirname(this.db.file), "sign-in.lock") : ":memory:";
  }

  trust(project: string, name: string): TrustRow | undefined {
    return this.db.get("SELECT fingerprint, approved FROM trust WHERE project = ? AND name = ?", project, name);
  }

  approvals(project: string): { name: string; fingerprint: string }[] {
    return this.db.all("SELECT name, fingerprint FROM trust WHERE project = ? AND approved = 1", project);
  }

  setTrust(project: string, name: string, fingerprint: string, approved: boolean): void {
    this.db.run("REPLACE INTO trust VALUES (?, ?, ?, ?)", project, name, fingerprint, Number(approved));
  }

  /** `project` is empty for the user's own state. */
  state(project: string, owner: string, key: string): string | undefined {
    const sql = "SELECT value FROM state WHERE project = ? AND owner = ? AND key = ?";
    return this.db.get<{ value: string }>(sql, project, owner, key)?.value;
  }

  setState(project: string, owner: string, key: string, json: string): void {
    this.db.run("REPLACE INTO state VALUES (?, ?, ?, ?)", project, owner, key, json);
  }
}
