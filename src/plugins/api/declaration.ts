import type { Json } from "./messages.ts";

/** A command-line flag. Giving one turns its plugin on for the run. */
export interface Flag {
  /** `--approve <mode>`, or `--python` for one without a value. */
  readonly flag: string;
  readonly description: string;
  /** Flags that people may try for it. The error for an unknown flag points here. */
  readonly soughtAs?: readonly string[];
  /** The setting that it gives a value. */
  readonly field?: string;
  /** What a flag without a value sets. Defaults to true. */
  readonly value?: Json;
  /** Each use adds to the list in `field`. */
  readonly repeat?: boolean;
  /** Turns the plugin off instead. */
  readonly disables?: boolean;
  /** Runs this subcommand instead of the shell, with the other arguments; with `when`, for that value alone. */
  readonly runs?: string;
  readonly when?: string;
  /** Runs this subcommand around the shell, with the flag's value as its argument. It calls `start` to go on. */
  readonly wraps?: string;
  /** Another flag, without which this one is refused. */
  readonly needs?: string;
  /** Gives its name up to another plugin's flag. `--plugin` and `--set` still do what it did. */
  readonly yields?: boolean;
}

export interface DeclaredSubcommand {
  readonly name: string;
  /** One without a description is left out of `--help`. */
  readonly description?: string;
  /** The shell's flags may follow its name. They apply to the sessions that it opens. */
  readonly shellFlags?: boolean;
  /** The other plugins are activated too, though no session starts, so that it sees what they provide. */
  readonly allPlugins?: boolean;
  /** Gives its name up to another plugin's subcommand, and goes on as `ID:name`. */
  readonly yields?: boolean;
}

/**
 * What clai must know of a plugin without running it. It is read from the source as text, so write a plain literal.
 * @example export const declaration = { flags: [{ flag: "--loud", field: "loud", description: "Shout" }] };
 */
export interface Declaration {
  readonly description?: string;
  /** While the plugin is enabled but failed, turns are refused. */
  readonly required?: boolean;
  /** It provides `pluginSources`, so it is activated before other plugins, and for `clai plugins`. */
  readonly pluginSource?: boolean;
  readonly flags?: readonly Flag[];
  readonly subcommands?: readonly DeclaredSubcommand[];
}

export interface BuiltIn extends Declaration {
  readonly id: string;
  readonly enabled?: false;
  /** Gives its id up to a user's plugin that is no ejected copy of it, and goes on as `clai-ID`. */
  readonly yields?: boolean;
  /** `clai/testing` lists a test's own plugins among the built-ins, to give them their order. */
  readonly source?: "flag";
  load(): Promise<unknown>;
}

/** Marks where all other plugins go among the built-ins. */
export const OTHER_PLUGINS = "other plugins";

export type BuiltIns = readonly (BuiltIn | typeof OTHER_PLUGINS)[];
