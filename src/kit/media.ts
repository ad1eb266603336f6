import type { FilePart } from "../plugins/api/messages.ts";
import type { InputKind } from "../plugins/api/models.ts";
import { messageOf } from "./errors.ts";
import { formatBytes } from "./format.ts";

export const MAX_PICTURE_BYTES = 50 * 1024 * 1024;
/** The strictest provider takes 5 MiB of base64, and 2,000 pixels a side in a request with many pictures. */
export const PICTURE_LIMITS = { base64Length: 5 * 1024 * 1024, pixels: 2000 } as const;

const SIGNATURES: readonly (readonly [RegExp, string])[] = [
  [/^\x89PNG\r\n/, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^GIF8[79]a/, "image/gif"],
  [/^RIFF.{4}WEBP/s, "image/webp"],
  [/^.{4}ftypavif/s, "image/avif"],
  [/^(II\*\0|MM\0\*)/, "image/tiff"],
  [/^%PDF-/, "application/pdf"],
  [/^RIFF.{4}WAVE/s, "audio/wav"],
  [/^(ID3[\x02-\x04]|\xff[\xfb\xf3\xf2])/, "audio/mpeg"],
  [/^OggS\0/, "audio/ogg"],
  [/^fLaC[\0\x80]/, "audio/flac"],
  [/^.{4}ftypM4A/s, "audio/mp4"],
];

/** The media type of a picture, a sound or a PDF, from its first bytes. */
export function mediaTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString("latin1", 0, 16);
  return SIGNATURES.find(([signature]) => signature.test(start))?.[1];
}

export function inputKindOf(mediaType: string): InputKind | undefined {
  if (mediaType === "application/pdf") return "pdf";
  return (["image", "audio"] as const).find((kind) => mediaType.startsWith(`${kind}/`));
}

/** A picture as a part that every provider accepts: scaled and converted only where it must be. */
export async function fitPicture(bytes: Buffer, path?: string): Promise<FilePart> {
  if (bytes.length > MAX_PICTURE_BYTES) {
    throw new Error(`The picture is ${formatBytes(bytes.length)}; the limit is ${formatBytes(MAX_PICTURE_BYTES)}.`);
  }
  const { default: sharp } = await import("sharp");
  const { pixels, base64Length } = PICTURE_LIMITS;
  const fits = (data: Buffer) => Math.ceil(data.length / 3) * 4 <= base64Length;
  const part = (data: Buffer, format: string): FilePart => {
    return { type: "file", mediaType: `image/${format}`, data: data.toString("base64"), path };
  };
  try {
    const { width, height, format } = await sharp(bytes).metadata();
    const accepted = ["png", "jpeg", "gif", "webp"].includes(format);
    if (accepted && fits(bytes) && Math.max(width, height) <= pixels) return part(bytes, format);
    const scaled = sharp(bytes).rotate().resize(pixels, pixels, { fit: "inside", withoutEnlargement: true });
    const png = format === "jpeg" ? undefined : await scaled.clone().png().toBuffer();
    if (png && fits(png)) return part(png, "png");
    // Even noise fits at this size and quality.
    return part(await scaled.flatten({ background: "white" }).jpeg({ quality: 80 }).toBuffer(), "jpeg");
  } catch (error) {
    throw new Error(`Cannot read the picture${path ? ` ${path}` : ""}: ${messageOf(error)}`);
  }
}
