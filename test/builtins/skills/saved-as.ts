const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");

/** The ways in which editors save one text. */
export const SAVED_AS: [string, (text: string) => string | Buffer][] = [
  ["a BOM", (text) => `\ufeff${text}`],
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["UTF-16 LE and CRLF", (text) => utf16(text.replaceAll("\n", "\r\n"))],
  ["UTF-16 BE", (text) => utf16(text).swap16()],
];
