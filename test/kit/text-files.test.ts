import { readJsonFile, readTextFile, splitFrontMatter } from "clai";
import { expect, test } from "vitest";
import { sandbox } from "../support/index.js";

const SAVED_AS = {
  "UTF-8 with a BOM": (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  CR: (text) => text.replaceAll("\n", "\r"),
  "UTF-16LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  "Windows-1252": (text) => Buffer.from(text.replace("’", "\x92"), "latin1"),
  "no-break spaces": (text) => text.replace(": ", ":\xa0"),
};

test.each(Object.entries(SAVED_AS))("hand-written files read the same when saved with %s", async (_form, save) => {
  const box = sandbox({
    "a.md": save("---\nuse: when: it’s café time\n---\nBody\n"),
    "a.json": save('{\n// ours\n"a": "it’s café",\n}'),
  });
  expect(await splitFrontMatter(readTextFile(box.path("a.md")))).toEqual({
    data: { use: "when: it’s café time" },
    body: "Body\n",
  });
  expect(readJsonFile(box.path("a.json"))).toEqual({ a: "it’s café" });
});
