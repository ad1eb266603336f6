/** What stands at a path. Null is nothing, or nothing that a checkpoint holds, such as a folder. */
export type Version = null | {
  /** Names the content in the store. For a file that was not kept, it is made of its size and time. */
  readonly id: string;
  readonly link?: true;
  readonly mode: number;
  /** The file was too large or could not be read, so its content was not kept. */
  readonly unkept?: true;
};

export interface Change {
  /** Absolute. */
  readonly path: string;
  readonly before: Version;
  readonly after: Version;
}

/** Of a file's mode, git knows only whether it is executable. */
export function same(a: Version, b: Version): boolean {
  return a && b ? a.id === b.id && a.link === b.link && (a.link || (a.mode & 0o100) === (b.mode & 0o100)) : a === b;
}

/** Several turns' changes, oldest first, as one. `interleaved` are the paths that someone else changed between them. */
export function combine<Step extends Change>(steps: readonly Step[]): { changes: Change[]; interleaved: Set<string> } {
  const byPath = new Map<string, Change>();
  const interleaved = new Set<string>();
  for (const step of steps) {
    const earlier = byPath.get(step.path);
    if (earlier && !same(earlier.after, step.before)) interleaved.add(step.path);
    byPath.set(step.path, earlier ? { path: step.path, before: earlier.before, after: step.after } : step);
  }
  return { changes: [...byPath.values()].filter(({ before, after }) => !same(before, after)), interleaved };
}
