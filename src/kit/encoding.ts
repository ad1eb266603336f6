import { isUtf8 } from "node:buffer";

/** `latin1` stands for any legacy encoding: each byte is one character, so writing it back loses nothing. */
export type TextEncoding = "utf8" | "utf16le" | "utf16be" | "latin1";

export interface DecodedText {
  readonly text: string;
  readonly encoding: TextEncoding;
  readonly bom: boolean;
}

/** Bytes as text, such that `encodeText` gives the same bytes again. Undefined for binary data. */
export function decodeText(bytes: Buffer): DecodedText | undefined {
  const encoding = utf16Order(bytes);
  if (encoding && bytes.length % 2 === 0) {
    const units = encoding === "utf16be" ? Buffer.from(bytes).swap16() : bytes;
    return { text: units.toString("utf16le", 2), encoding, bom: true };
  }
  if (bytes.subarray(0, 8192).includes(0)) return undefined;
  if (!isUtf8(bytes)) return { text: bytes.toString("latin1"), encoding: "latin1", bom: false };
  const bom = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  return { text: bytes.toString("utf8", bom ? 3 : 0), encoding: "utf8", bom };
}

export function encodeText({ text, encoding, bom }: DecodedText): Buffer {
  if (encoding === "latin1" && /[^\x00-\xff]/.test(text)) {
    throw new Error(
      "The file is in a legacy encoding that cannot hold the new text. Use ASCII, or convert the file first.",
    );
  }
  const marked = bom ? `\ufeff${text}` : text;
  return encoding === "utf16be" ? Buffer.from(marked, "utf16le").swap16() : Buffer.from(marked, encoding);
}

function utf16Order(bytes: Buffer): TextEncoding | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf16le";
  return bytes[0] === 0xfe && bytes[1] === 0xff ? "utf16be" : undefined;
}
