import type { Thumbnail } from "./preview.ts";
import type { Box } from "./protocols.ts";
import type { Display, Size } from "./terminal.ts";

const MAX_COLUMNS = 72;
/** An icon is enlarged to this, or it would be a speck. */
const MIN_COLUMNS = 8;

export interface Scaled {
  /** Of the picture as it was given. */
  readonly size: Size;
  readonly thumbnail: Thumbnail;
  /** Exactly as large as the thumbnail's cells, so that no terminal stretches it. */
  png(): Promise<Buffer>;
}

export async function scale(bytes: Buffer, display: Display, maxRows: number): Promise<Scaled> {
  const { cell } = display;
  const { default: sharp } = await import("sharp");
  const picture = sharp(bytes).autoOrient();
  const size = (await picture.metadata()).autoOrient;
  const { columns, rows } = boxFor(size, display, maxRows);
  const { data, info } = await picture
    .resize(columns * cell.width, rows * cell.height, { fit: "contain", position: "left top", background: "#0000" })
    .toColourspace("srgb")
    .ensureAlpha()
    .raw()
    .toBuffer({ resolveWithObject: true });
  const fitted = () => sharp(data, { raw: { width: info.width, height: info.height, channels: info.channels } });
  const pixels = await fitted()
    .resize(columns, 2 * rows, { fit: "fill" })
    .raw()
    .toBuffer();
  return {
    size,
    thumbnail: { columns, rows, pixels: pixels.toString("base64") },
    png: () => fitted().png().toBuffer(),
  };
}

function boxFor({ width, height }: Size, { cell, method }: Display, maxRows: number): Box {
  const [columns, rows] = [width / cell.width, height / cell.height];
  // A half block shows one pixel, where a cell of graphics shows many.
  const natural = method === "blocks" ? cell.width : 1;
  const factor = Math.min(Math.max(natural, MIN_COLUMNS / columns), MAX_COLUMNS / columns, maxRows / rows);
  return { columns: Math.max(1, Math.round(columns * factor)), rows: Math.max(1, Math.round(rows * factor)) };
}
