import { createReadStream } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import {
  type ContentPart,
  clip,
  fitPicture,
  formatBytes,
  type InputKind,
  inputKindOf,
  MAX_PICTURE_BYTES,
  mediaTypeOf,
  plural,
  readableText,
} from "clai";
import { notebookText, pdfText } from "./documents.ts";
import { excerpt, type Lines } from "./lines.ts";

/** What is read of a text file. Past this, only its start is attached. */
const TEXT_BYTES = 1024 * 1024;
/** In base64 this stays under the 20 MB that the strictest provider takes in a request. */
const SENT_BYTES = 14 * 1024 * 1024;
const DOCUMENT_BYTES = 50 * 1024 * 1024;
const LISTED_ENTRIES = 500;

export interface Limits {
  readonly characters: number;
  /** What the model takes besides text. */
  readonly inputs: readonly InputKind[];
}

export interface Attachment {
  readonly content: ContentPart[];
  /** A few words for the user. */
  readonly summary: string;
}

/** A file or a folder as it is now, with its path. A single line is sent with the whole file, if that fits. */
export async function readAttachment(path: string, limits: Limits, lines?: Lines): Promise<Attachment> {
  const stats = await stat(path);
  if (stats.isDirectory()) return listing(path, limits);
  if (!stats.isFile()) throw new Error("It is a pipe, a socket or a device.");
  const start = Buffer.concat(await createReadStream(path, { end: TEXT_BYTES - 1 }).toArray());
  const mediaType = mediaTypeOf(start);
  if (mediaType) return media(path, mediaType, stats.size, limits);
  if (path.endsWith(".ipynb") && stats.size <= DOCUMENT_BYTES) {
    const cells = notebookText(readableText(await readFile(path)) ?? "");
    if (cells) return textual(path, cells.text, plural(cells.count, "cell"), limits);
  }
  const whole = stats.size <= TEXT_BYTES;
  const text = readableText(whole ? start : toLineEnd(start));
  if (text === undefined) return byPath(path, `it is binary (${formatBytes(stats.size)})`);
  if (lines && (lines.last !== undefined || !whole || text.length > limits.characters)) {
    if (stats.size > DOCUMENT_BYTES)
      throw new Error(`Lines are read from files of up to ${formatBytes(DOCUMENT_BYTES)}.`);
    const part = excerpt(whole ? text : (readableText(await readFile(path)) ?? text), lines);
    return textual(path, `[Only ${part.place} are here.]\n${part.text}`, part.place, limits);
  }
  if (whole) return textual(path, text, text ? plural(text.trimEnd().split("\n").length, "line") : "empty", limits);
  const size = formatBytes(stats.size);
  const head = `${text.slice(0, limits.characters).toWellFormed()}\n[… only the start of ${size} is here …]`;
  return { content: [tagged("file", path, head)], summary: `the start of ${size}` };
}

async function media(path: string, mediaType: string, bytes: number, limits: Limits): Promise<Attachment> {
  const kind = inputKindOf(mediaType);
  const size = formatBytes(bytes);
  const accepted = kind !== undefined && limits.inputs.includes(kind);
  const asText = kind === "pdf" && (!accepted || bytes > SENT_BYTES);
  const limit = kind === "image" ? MAX_PICTURE_BYTES : asText ? DOCUMENT_BYTES : SENT_BYTES;
  if (bytes > limit) throw new Error(`It is ${size}; the limit is ${formatBytes(limit)}.`);
  const data = await readFile(path);
  if (asText) {
    const why = accepted ? `it is over ${formatBytes(SENT_BYTES)}` : "this model takes no PDFs";
    const { text, count } = await pdfText(data);
    if (!text) return byPath(path, `${why}, and it holds no text`);
    return textual(path, `[Only the text is here: ${why}.]\n${text}`, `the text of ${plural(count, "page")}`, limits);
  }
  // Sent even to a model that cannot take it: the shell puts a note in its place, and a later model may.
  const part: ContentPart =
    kind === "image" ? await fitPicture(data, path) : { type: "file", mediaType, data: data.toString("base64"), path };
  return {
    content: [{ type: "text", text: `[Attached: ${path}]` }, part],
    summary: accepted ? size : `by its path alone: this model takes no ${kind} input`,
  };
}

async function listing(path: string, { characters }: Limits): Promise<Attachment> {
  const entries = await readdir(path, { withFileTypes: true });
  const names = entries.map((entry) => entry.name + (entry.isDirectory() ? "/" : "")).sort();
  const more = names.length > LISTED_ENTRIES ? [`[… ${names.length - LISTED_ENTRIES} more …]`] : [];
  return {
    content: [tagged("folder", path, clip([...names.slice(0, LISTED_ENTRIES), ...more].join("\n"), characters))],
    summary: plural(names.length, "entry", "entries"),
  };
}

function textual(path: string, text: string, summary: string, { characters }: Limits): Attachment {
  return {
    content: [tagged("file", path, clip(text, characters, "read the file for the rest"))],
    summary: text.length > characters ? `${summary}, cut to ${characters} characters` : summary,
  };
}

function byPath(path: string, why: string): Attachment {
  return {
    content: [{ type: "text", text: `[Attached by its path alone, as ${why}: ${path}]` }],
    summary: `by its path alone: ${why}`,
  };
}

function tagged(tag: string, path: string, text: string): ContentPart {
  return { type: "text", text: `<${tag} path=${JSON.stringify(path)}>\n${text.replace(/\n$/, "")}\n</${tag}>` };
}

/** So that no character is split. In little-endian UTF-16 a line feed is followed by a zero. */
function toLineEnd(bytes: Buffer): Buffer {
  const end = bytes.lastIndexOf(10) + 1;
  return end > 0 ? bytes.subarray(0, end + (bytes[0] === 0xff ? 1 : 0)) : bytes;
}
