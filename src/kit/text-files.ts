import { readFileSync, statSync } from "node:fs";
import JSON5 from "json5";
import { decodeText } from "./encoding.ts";
import { codeOf, messageOf } from "./errors.ts";
import { formatBytes } from "./format.ts";

const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

/** Bytes that a person saved, as text with `\n` line ends and no BOM. Undefined for binary data. */
export function readableText(bytes: Buffer): string | undefined {
  const decoded = decodeText(bytes);
  // Node 20's TextDecoder reads windows-1252 as Latin-1, which loses curly quotes and dashes.
  const text =
    decoded?.encoding === "latin1"
      ? decoded.text.replace(/[\x80-\x9f]/g, (byte) => WINDOWS_1252.charAt(byte.charCodeAt(0) - 0x80))
      : decoded?.text;
  return text?.replace(/\r\n?/g, "\n");
}

/** A hand-written file through `readableText`. Undefined when it does not exist; other errors name it and the cause. */
export function readTextFile(path: string, maxBytes = 1024 * 1024): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) throw new Error("it is not a regular file");
    if (stats.size > maxBytes) throw new Error(`it is over ${formatBytes(maxBytes)}`);
    const text = readableText(readFileSync(path));
    if (text === undefined) throw new Error("it is not text; save it as UTF-8");
    return text;
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw new Error(`Cannot read ${path}: ${messageOf(error)}.`);
  }
}

/** A hand-written JSON file, in which comments and trailing commas are fine. An error names the line. */
export function readJsonFile(path: string): unknown {
  const text = readTextFile(path);
  if (!text?.trim()) return undefined;
  try {
    return JSON5.parse(text);
  } catch (error) {
    const [, cause, place] = /^JSON5: (.*) at (\d+:\d+)$/s.exec(messageOf(error)) ?? [];
    throw new Error(place ? `${path}:${place}: ${cause}.` : `${path}: ${messageOf(error)}`);
  }
}
