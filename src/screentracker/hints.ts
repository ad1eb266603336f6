// How agents say that they are at work. Each looks only at the input area, since a reply may quote any hint.
import { hasSpinner, piBox } from "./boxes.ts";
import { hasText } from "./lines.ts";

export function claiIsBusy(lines: readonly string[]): boolean {
  return hasSpinner(lines.at(-1));
}

export function piIsBusy(lines: readonly string[]): boolean {
  const aboveBox = piBox(lines)?.findLast(hasText);
  return hasSpinner(aboveBox) && Boolean(aboveBox?.includes("..."));
}

export function codexIsBusy(lines: readonly string[]): boolean {
  const prompt = lines.findLastIndex((line) => line.startsWith("›"));
  if (prompt < 0 || prompt < lines.length - 5) return false;
  const aboveBox = lines.slice(0, prompt).findLast(hasText) ?? "";
  return (
    /^[•◦] [^(]*\(\d[\dhms ]* • esc to interrupt\)$/.test(aboveBox) ||
    /esc to interrupt|Waiting for startup/.test(lines.at(-1) ?? "")
  );
}

export function opencodeIsBusy(lines: readonly string[]): boolean {
  return /\besc +(again to )?interrupt\b/.test(lines.at(-1) ?? "");
}
