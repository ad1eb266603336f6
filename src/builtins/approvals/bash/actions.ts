import type { Argument } from "./world.ts";

/** Something that a command line may do. A folder is undefined when it cannot be told. */
export type Action = Run | Open | Listing | Doubt;

export interface Run {
  readonly kind: "run";
  readonly folder: string | undefined;
  /** The `NAME=value` words before the program, each as rules see it. */
  readonly settings: readonly string[];
  /** The program and its arguments. */
  readonly args: readonly Argument[];
  /** The same words as allow rules see them: as written, but with the line's own variables filled in. */
  readonly written: string;
  /** `written` holds a variable of the line's own whose value is unknown, so the same text may do anything. */
  readonly varies: boolean;
  /** What the line gives it to read: `text` of its own, as in a here-document, or a `stream` from a pipe or a file. */
  readonly fed: "text" | "stream" | undefined;
  /** The arguments that are not handed on to another command. */
  readonly own: readonly Argument[];
  /** What it does by starting other commands, as `sudo` and `sh -c` do. */
  readonly inner: readonly Action[];
}

/** A redirect. */
export interface Open {
  readonly kind: "open";
  readonly folder: string | undefined;
  readonly access: "read" | "write";
  readonly target: Argument;
}

/** A folder whose names a pattern is matched against. */
export interface Listing {
  readonly kind: "listing";
  readonly path: string;
  readonly pattern: string;
}

/**
 * A form that is not fully understood, and what it could hide: any command, any read or write, or nothing that a deny
 * rule could name. It never passes by an allow rule.
 */
export interface Doubt {
  readonly kind: "doubt";
  readonly what: string;
  readonly hides: "commands" | "files" | "nothing";
}

/** The actions, with those of the commands that they start. */
export function flatten(actions: readonly Action[]): Action[] {
  return actions.flatMap((action) => (action.kind === "run" ? [action, ...flatten(action.inner)] : [action]));
}

/** A word as rules see it, with quotes only where they matter. */
export function spell(text: string): string {
  return /^[^\s'"`$\\*?;&|<>()]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export function lineOf(args: readonly Argument[]): string {
  return args.map(({ text, unknown, source }) => (unknown ? source : spell(text))).join(" ");
}
