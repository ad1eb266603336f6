import { columns, plural, revealControls, topic, type View, z } from "clai";

export interface FileStat {
  readonly path: string;
  readonly added: number;
  readonly removed: number;
  /** `new`, `deleted` or `binary`. */
  readonly note?: string;
}

export const TABLE = topic("checkpoints.table", z.custom<readonly FileStat[]>());

const FOLDED_ROWS = 10;

/** The changed files, which come largest first, and a total over all of them. */
export function drawTable(files: readonly FileStat[], { theme, expanded }: Pick<View, "theme" | "expanded">): string[] {
  const listed = expanded || files.length <= FOLDED_ROWS + 1 ? files : files.slice(0, FOLDED_ROWS);
  const sum = (field: "added" | "removed") => files.reduce((total, file) => total + file[field], 0);
  const row = (label: string, { added, removed, note = "" }: Omit<FileStat, "path">) => [
    label,
    theme.success(`+${added}`),
    theme.error(`-${removed}`),
    theme.muted(note),
  ];
  return columns([
    ...listed.map((file) => row(revealControls(file.path).replaceAll("\n", "␊"), file)),
    ...(listed.length < files.length ? [[theme.muted(`… ${files.length - listed.length} more`)]] : []),
    row(theme.bold(`${plural(files.length, "file")} changed`), { added: sum("added"), removed: sum("removed") }),
  ]);
}
