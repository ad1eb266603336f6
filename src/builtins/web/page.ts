import { formatBytes, mediaTypeOf, type PluginHost, readableText, type ToolCall, type ToolReturn } from "clai";
import { parseUrl } from "./addresses.ts";
import { type Download, download, type Limits } from "./download.ts";

const ERROR_PAGE_CHARACTERS = 1500;

/** What is at a URL, as the model should get it: Markdown, plain text, a picture or a PDF. */
export async function readPage(
  host: PluginHost,
  { url: given, offset = 0 }: { url: string; offset?: number },
  call: ToolCall,
  limits: Limits,
): Promise<ToolReturn> {
  const first = parseUrl(given);
  const page = await download(host, first, call, limits);
  const { url, response, bytes, cut } = page;
  const outcome = formatBytes(bytes.length);
  if (!response.ok) {
    const status = `HTTP ${response.status} ${response.statusText}`.trim();
    const explanation = (await textOfPage(page))?.slice(0, ERROR_PAGE_CHARACTERS) ?? "";
    return { content: `${url.href} answered ${status}.\n${explanation}`.trim(), isError: true, outcome: status };
  }

  const mediaType = mediaTypeOf(bytes);
  if (mediaType && cut) throw new Error(`${url.href} (${mediaType}) is over ${outcome} (web.max_bytes).`);
  if (mediaType) return { content: [{ type: "file", mediaType, data: bytes.toString("base64") }], outcome };
  const text = await textOfPage(page);
  if (text === undefined)
    throw new Error(`${url.href} is not text (${response.headers.get("content-type") ?? "no content type"}).`);
  if (offset > 0 && offset >= text.length)
    throw new Error(`The offset ${offset} is past the end: the page has ${text.length} characters.`);

  const end = offset + call.outputLimit;
  const parts = [
    url.href !== first.href && `[Redirected to ${url.href}]`,
    text.slice(offset, end) || "[The page has no text. It may need JavaScript.]",
    end < text.length && `[${text.length - end} more characters. Go on with offset ${end}.]`,
    end >= text.length && cut && `[Only the first ${outcome} were read (web.max_bytes).]`,
  ];
  return { content: parts.filter(Boolean).join("\n\n"), outcome };
}

async function textOfPage({ url, response, bytes, cut }: Download): Promise<string | undefined> {
  const type = response.headers.get("content-type") ?? "";
  const head = bytes.toString("latin1", 0, 2048);
  const isHtml = type ? /html/i.test(type) : /^\s*<(!doctype html|html)/i.test(head);
  const declared = `${type} ${(isHtml && /<meta[^>]+charset[^>]+/i.exec(head)?.[0]) || ""}`;
  const text = decode(cut ? withoutTornCharacter(bytes) : bytes, /charset\s*=\s*["']?([\w-]+)/i.exec(declared)?.[1]);
  return isHtml && text ? (await import("./markdown.ts")).toMarkdown(text, url) : text;
}

function decode(bytes: Buffer, charset: string | undefined): string | undefined {
  // `readableText` tells Western encodings apart by itself, which is as well: servers often name the wrong one.
  if (!charset || /^(iso-8859-1|latin1|windows-1252|(us-)?ascii)$/i.test(charset)) return readableText(bytes);
  try {
    const text = new TextDecoder(charset).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    // No such encoding is known.
    return readableText(bytes);
  }
}

/** Half a UTF-8 character at the end would make all of the text look like Latin-1. */
function withoutTornCharacter(bytes: Buffer): Buffer {
  const torn = /[\xc0-\xff][\x80-\xbf]{0,2}$/.exec(bytes.subarray(-3).toString("latin1"))?.[0] ?? "";
  return bytes.subarray(0, bytes.length - torn.length);
}
