import { ModelError, type Provider } from "../../plugins/api/models.ts";
import type { Children } from "../../plugins/system/children.ts";
import type { SettingsStore } from "../store/settings-store.ts";

const COMMAND_LIMIT_MS = 60_000;

/** Finds a provider's key: from its command, else the one that `/login` stored, else its variable. */
export class Keys {
  private readonly fromCommands = new Map<string, string>();

  constructor(
    private readonly store: SettingsStore,
    private readonly env: Readonly<Record<string, string | undefined>>,
    private readonly children: Children,
  ) {}

  /** Where the key comes from, without running anything. */
  source({ name, keyCommand, keyVariables }: Provider): string | undefined {
    if (keyCommand) return "its key command";
    return this.store.apiKey(name) ? "the stored key" : keyVariables?.find((variable) => this.env[variable]);
  }

  async find(provider: Provider): Promise<string | undefined> {
    const { name, keyCommand } = provider;
    if (!keyCommand) return this.store.apiKey(name) ?? this.env[this.source(provider) ?? ""]?.trim();
    const known = this.fromCommands.get(keyCommand);
    if (known) return known;
    const signal = AbortSignal.timeout(COMMAND_LIMIT_MS);
    const { code, stdout, stderr } = await this.children.spawn("/bin/sh", ["-c", keyCommand], { signal }).output();
    const key = stdout.trim();
    if (code !== 0 || !key) throw new ModelError("setup", `The key command of ${name} gave no key. ${stderr.trim()}`);
    this.fromCommands.set(keyCommand, key);
    return key;
  }

  /** A command's key may have expired. Returns whether there was one to forget. */
  forget(): boolean {
    const had = this.fromCommands.size > 0;
    this.fromCommands.clear();
    return had;
  }
}
