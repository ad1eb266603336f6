import type { IBuffer, IMarker, Terminal } from "@xterm/headless";
import type { ScreenDetail } from "./io.ts";

/** An emulator's cells as text. */
export class Grid {
  /** Rows that have scrolled off never change, so each is read once. */
  private scrolled: string[] = [];
  /** On the last of those rows. It follows when the oldest are dropped, and goes when the program clears them. */
  private marker: IMarker | undefined;

  constructor(private readonly emulator: Terminal) {
    emulator.buffer.onBufferChange(() => this.marker?.dispose());
  }

  read(): ScreenDetail & { screen: string } {
    const buffer = this.emulator.buffer.active;
    const rows = Array.from({ length: this.emulator.rows }, (_, row) => rowText(buffer, buffer.baseY + row));
    const screen = rows
      .map((row) => row.trimEnd())
      .join("\n")
      .trimEnd();
    return {
      screen,
      // A full-screen program places every row itself, and stretches a gap to fill the height.
      history:
        buffer.type === "normal"
          ? [...this.readScrolled(buffer), ...rows].join("").trimEnd()
          : screen.replace(/\n{8,}/g, "\n\n"),
      beforeCursor: beforeCursor(buffer),
      acceptsPaste: this.emulator.modes.bracketedPasteMode,
    };
  }

  private readScrolled(buffer: IBuffer): readonly string[] {
    const kept = this.marker && !this.marker.isDisposed ? Math.min(this.marker.line + 1, buffer.baseY) : 0;
    this.scrolled = this.scrolled.slice(this.scrolled.length - kept);
    for (let row = kept; row < buffer.baseY; row++) this.scrolled.push(rowText(buffer, row));
    this.marker?.dispose();
    this.marker = buffer.baseY > 0 ? this.emulator.registerMarker(-buffer.cursorY - 1) : undefined;
    return this.scrolled;
  }
}

/** With its newline, unless the next row continues it. */
function rowText(buffer: IBuffer, row: number): string {
  const text = buffer.getLine(row)?.translateToString(true) ?? "";
  return row + 1 < buffer.length && buffer.getLine(row + 1)?.isWrapped ? text : `${text.trimEnd()}\n`;
}

function beforeCursor(buffer: IBuffer): string {
  let row = buffer.baseY + buffer.cursorY;
  let text = buffer.getLine(row)?.translateToString(false, 0, buffer.cursorX) ?? "";
  while (row > 0 && buffer.getLine(row)?.isWrapped) text = rowText(buffer, --row) + text;
  return text;
}
