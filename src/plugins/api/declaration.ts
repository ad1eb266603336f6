import type { Json } from "./messages.ts";

/** A command-line flag. Giving one turns its plugin on for the run. */
export interface Flag {
  /** `--approve <mode>`, or `--python` for one without a value. */
  readonly flag: string;
  readonly description: string;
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
}

/**
 * What clai must know of a plugin without running it. It is read from the source as text, so write a plain literal.
 * @example export const declaration = { flags: [{ flag: "--loud", field: "loud", description: "Shout" }] };
 */
export interface Declaration {
  readonly description?: string;
  /** While the plugin is enabled but failed, turns are refused. */
  readonly required?: boolean;
  readonly flags?: readonly Flag[];
  /** One without a description is left out of `--help`. */
  readonly subcommands?: readonly { readonly name: string; readonly description?: string }[];
}

export interface BuiltIn extends Declaration {
  readonly id: string;
  readonly enabled?: false;
  load(): Promise<unknown>;
}

/** Marks where all other plugins go among the built-ins. */
export const OTHER_PLUGINS = "other plugins";

export type BuiltIns = readonly (BuiltIn | typeof OTHER_PLUGINS)[];
