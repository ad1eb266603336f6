import { UsageError } from "../../kit/errors.ts";
import type { BuiltIns } from "../../plugins/api/declaration.ts";
import type { SharedModules } from "../../plugins/modules/packages.ts";
import type { Declared } from "../../plugins/sources/declared.ts";
import type { Override } from "../settings/settings.ts";

/** What a process is given once. */
export interface RuntimeOptions {
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly builtIns: BuiltIns;
  readonly shared: SharedModules;
  readonly configDir?: string;
  readonly noSession?: boolean;
}

/** What one session is given, by the command line or by a program. */
export interface Setup {
  readonly cwd: string;
  readonly overrides?: readonly Override[];
  /** Ids or paths to turn on, and ids to turn off. */
  readonly plugins?: readonly string[];
  readonly noPlugins?: readonly string[];
  /** Plugins that a program gave under ids of its choosing. */
  readonly extras?: readonly Pick<Declared, "id" | "path" | "load" | "required">[];
  readonly agentFile?: string;
  readonly roots?: readonly string[];
  readonly readOutside?: boolean;
  readonly baseUrl?: string;
  readonly instructions?: string;
  /** An id, a prefix or `latest`; true for the picker. */
  readonly resume?: string | true;
  /** What a later command line must repeat to get back to this folder and these settings. */
  readonly flagsToResume?: readonly string[];
  readonly allFolders?: boolean;
  readonly trustProject?: boolean;
  readonly debug?: boolean;
}

export function checkBaseUrl(url: string, name: string): void {
  if (URL.canParse(url) && /^https?:\/\//.test(url)) return;
  throw new UsageError(`${name} must be a URL such as http://127.0.0.1:8080/v1.`);
}
