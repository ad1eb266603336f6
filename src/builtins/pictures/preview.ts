import { type ColorDepth, colorCode } from "clai";
import type { Box } from "./protocols.ts";

/** RGBA in base64: a pixel for each column of a box, and two for each row. */
export interface Thumbnail extends Box {
  readonly pixels: string;
}

/** The largest box of the same shape in so many columns. */
export function narrowed({ columns, rows }: Box, width: number): Box {
  return columns <= width ? { columns, rows } : { columns: width, rows: Math.ceil((rows * width) / columns) };
}

/** A picture in half-block characters. What is transparent shows the terminal's background. */
export function halfBlocks(thumbnail: Thumbnail, { columns, rows }: Box, depth: ColorDepth): string[] {
  const pixels = Buffer.from(thumbnail.pixels, "base64");
  const colorAt = (x: number, y: number) => {
    const row = Math.floor((y * thumbnail.rows) / rows);
    const offset = 4 * (row * thumbnail.columns + Math.floor((x * thumbnail.columns) / columns));
    return pixels.readUInt8(offset + 3) < 128 ? undefined : colorCode(pixels.readUIntBE(offset, 3), depth);
  };
  const cell = (upper: string | undefined, lower: string | undefined) => {
    if (upper) return `\x1b[38;${upper}m\x1b[${lower ? `48;${lower}` : 49}m▀`;
    return lower ? `\x1b[38;${lower}m\x1b[49m▄` : "\x1b[49m ";
  };
  return Array.from({ length: rows }, (_, row) => {
    const cells = Array.from({ length: columns }, (_, x) => cell(colorAt(x, 2 * row), colorAt(x, 2 * row + 1)));
    return `${cells.join("")}\x1b[0m`;
  });
}
