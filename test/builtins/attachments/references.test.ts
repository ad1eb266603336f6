import { execFileSync } from "node:child_process";
import { symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { textOf } from "clai";
import { expect, test } from "vitest";
import { modelServer, sandbox, shell } from "../../support/index.js";
import { pdf, png, WAV } from "./fixtures.ts";

async function attach(line: string, options = {}, prepare = (_clai) => {}) {
  const clai = await shell({ builtIns: ["attachments"], replies: ["ok"], ...options });
  prepare(clai);
  expect(await clai.send(line)).toMatchObject({ outcome: "completed" });
  const [prompt, ...parts] = clai.host.session.messages[0].content;
  expect(prompt.text).toBe(line);
  return { ...clai, parts, text: textOf(parts), sent: JSON.stringify(clai.requests[0].prompt) };
}

const files = { "a.txt": "alpha\n", "a b.txt": "spaced\n", "example.com": "no" };

test.each([
  ["what is in @a.txt?", "a.txt", "alpha"],
  ["see (@a.txt), then @./a.txt.", "a.txt", "alpha"],
  ["@a.txt:12 is wrong", "a.txt", "alpha"],
  ["@a.txt:12:5: is wrong", "a.txt", "alpha"],
  ["@~/project/a.txt's end", "a.txt", "alpha"],
  ['read @"a b.txt", please', "a b.txt", "spaced"],
  ['split("@") fails, see @a.txt and "b"', "a.txt", "alpha"],
  ["read @a\\ b.txt", "a b.txt", "spaced"],
])("%s attaches the file once, with its path", async (line, name, content) => {
  const { text, cwd } = await attach(line, { files });
  expect(text).toBe(`<file path="${cwd}/${name}">\n${content}\n</file>`);
});

test.each(['@a.txt,@"a b.txt"', '@"a b.txt":1-1;@a.txt:1-1'])("%s attaches both files", async (line) => {
  const { text } = await attach(line, { files });
  expect(text).toContain("alpha");
  expect(text).toContain("spaced");
});

test("an @ in the strings of pasted code is left alone", async () => {
  const { parts, problems } = await attach(`import db from "@/lib"; curl -d '@a.txt' "@."`, { files });
  expect([parts, problems]).toEqual([[], []]);
});

test("a mention, an address, a word that names nothing and fenced code are left alone", async () => {
  const line = `see a.txt, mail me@example.com or me @ home, ask @bob, @${"x".repeat(300)} @!\n\`\`\`\n@a.txt\n\`\`\``;
  const { parts, problems } = await attach(line, { files });
  expect([parts, problems]).toEqual([[], []]);
});

test("folders, notebooks, UTF-16 and binary files each come in their own form", async () => {
  const outputs = [
    { text: ["2\n"] },
    { data: { "image/png": "QUJD".repeat(99) } },
    { ename: "KeyError", evalue: "'k'" },
  ];
  const { text, cwd } = await attach("@src/ @n.ipynb @broken.ipynb @wide.txt @blob", {
    files: {
      "src/x.ts": "",
      "src/deep/y.ts": "",
      "n.ipynb": JSON.stringify({ cells: [{ cell_type: "code", source: ["a = 1\n", "a + 1"], outputs }] }),
      "broken.ipynb": "{ not json",
      "wide.txt": Buffer.from("\ufeffnaïve\r\n", "utf16le"),
      blob: Buffer.from([1, 0, 2]),
    },
  });
  expect(text).toContain(`<folder path="${cwd}/src">\ndeep/\nx.ts\n</folder>`);
  expect(text).toContain("[cell 1: code]\na = 1\na + 1\n[output]\n2\n[output]\nimage/png\n[output]\nKeyError: 'k'\n");
  expect(text).toMatch(/\{ not json[\s\S]*\nnaïve\n<\/file>[\s\S]*it is binary \(3 bytes\): .*blob/);
});

test("long files share a part of the window, and the cut is said", async () => {
  const { text, printed } = await attach("@long @huge", {
    files: { long: `first\n${"line\n".repeat(20_000)}last`, huge: "é line\n".repeat(400_000) },
    model: { contextWindow: 8000 },
  });
  expect(text).toMatch(/first[\s\S]*characters left out[\s\S]*last[\s\S]*é line[\s\S]*only the start of 3.1 MB/);
  expect(text.length).toBeLessThan(8600);
  expect(printed[0]).toContain("cut to 4000 characters");
});

test("a model gets the kinds that it takes", async () => {
  const { parts } = await attach("@p.png @s.wav @d.pdf", {
    files: { "p.png": await png(), "s.wav": WAV, "d.pdf": pdf("Hello") },
    model: { inputs: ["image", "audio", "pdf"] },
  });
  expect(parts.flatMap((part) => part.mediaType ?? [])).toEqual(["image/png", "audio/wav", "application/pdf"]);
});

test("a model that cannot take a kind gets the path and is told why, and a PDF's text", async () => {
  const { sent, cwd, printed } = await attach("@p.png @s.wav @d.pdf @scan.pdf", {
    files: { "p.png": await png(), "s.wav": WAV, "d.pdf": pdf("Quarterly figures"), "scan.pdf": pdf("") },
    model: { inputs: [] },
  });
  for (const name of ["p.png", "s.wav"])
    expect(sent).toContain(`${cwd}/${name} is left out: this model does not accept`);
  expect(sent).toMatch(/takes no PDFs.*Quarterly figures.*holds no text/);
  expect(sent).not.toContain('"type":"file"');
  expect(printed[1]).toContain("this model takes no audio input");
});

test("what cannot be attached is reported to both, and the rest still goes", async () => {
  const start = (await png()).subarray(0, 20);
  const { problems, text } = await attach(
    "@pipe @cut.png @vast.png @bad.pdf @a.txt",
    {
      files: { ...files, "cut.png": start, "vast.png": start, "bad.pdf": "%PDF-1.4 no" },
      model: { inputs: ["image"] },
    },
    ({ cwd }) => {
      execFileSync("mkfifo", [join(cwd, "pipe")]);
      truncateSync(join(cwd, "vast.png"), 51 * 1024 * 1024);
    },
  );
  expect(problems.join("\n")).toMatch(
    /a pipe.*\n.*Cannot read the picture[\s\S]*the limit is 50 MB.*\n.*PDF cannot be read/,
  );
  expect(text).toMatch(/Not attached: pipe[\s\S]*alpha/);
});

test("@path stays inside the open folders, links included, and obeys the gate", async () => {
  const { problems, sent, questions } = await attach(
    "@../outside @link @denied @asked @granted",
    { files: { denied: "SECRET", asked: "SECRET", granted: "welcome" }, answers: ["n", "y"] },
    ({ cwd, host }) => {
      writeFileSync(join(cwd, "../outside"), "SECRET");
      writeFileSync(join(cwd, "../linked"), "SECRET");
      symlinkSync("../linked", join(cwd, "link"));
      host.gate.judge(({ path }) => (path.endsWith("denied") ? "deny" : "ask"));
    },
  );
  expect(sent).not.toContain("SECRET");
  expect(sent).toContain("welcome");
  expect(questions).toHaveLength(2);
  expect(problems.join("\n")).toMatch(/outside the open.*\n.*outside the open.*\n.*rule denies.*\n.*held it back/);
});

test("@path works headless in the built clai", async () => {
  const box = sandbox({ ...files, "p.png": await png(), "d.pdf": pdf("Quarterly figures") });
  const server = await modelServer(["Seen."]);
  const { code, stdout } = await box.run([...server.args(), "-p", "compare @a.txt, @p.png and @d.pdf"]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: "Seen.\n" });
  expect(server.requests[0].messages[0].text).toMatch(/alpha[\s\S]*Quarterly figures/);
  expect(server.requests[0].messages[0].images).toHaveLength(1);
});

test("with no one to ask, a secret file is left out until the flag that the warning names allows it", async () => {
  const [box, server] = [sandbox({ ".env": "TOKEN=hush" }), await modelServer(["One.", "Two."])];
  const { stderr } = await box.run([...server.args(), "-p", "check @.env"]);
  expect(stderr).toContain("--allow 'read(.env)'");
  await box.run([...server.args(), "--allow", "read(.env)", "-p", "check @.env"]);
  expect(server.requests.map(({ messages }) => messages[0].text.includes("hush"))).toEqual([false, true]);
});

const numbered = (count: number) =>
  Array.from({ length: count }, (_, at) => `line ${at + 1} ${"x".repeat(50)}\r\n`).join("");
const numbersIn = (text: string) => [...text.matchAll(/^line (\d+)/gm)].map(([, number]) => Number(number));

test.each([
  ["explain @long.txt:3000-3002.", [3000, 3001, 3002]],
  ["explain @long.txt#L29999-40000", [29_999, 30_000]],
  ['explain @"long.txt":3-4, please', [3, 4]],
  ["explain @long.txt#L2C2-L3C9", [2, 3]],
  ["explain @long.txt:29998-", [29_998, 29_999, 30_000]],
  ["explain @'long.txt':3-4,7-8,11.", [3, 4, 7, 8, 11]],
  ["meet @'round five, see @long.txt:1-2 and it's done", [1, 2]],
  ["what is in @long.txt:1-2’s body", [1, 2]],
  ["explain @“long.txt”:5-6", [5, 6]],
  ["compare @long.txt:1-2 with @long.txt:9-8, and again @long.txt#1-2", [1, 2, 8, 9]],
  ["@long.txt:25000:7 is wrong", Array.from({ length: 201 }, (_, at) => 24_900 + at)],
])("%s attaches those lines", async (line, numbers) => {
  const { text } = await attach(line, { files: { "long.txt": numbered(30_000) } });
  expect(numbersIn(text)).toEqual(numbers);
  expect(text).toMatch(/Only lines \d+-\d+ of 30000 are here/);
});

test("lines past a file's end are reported", async () => {
  expect((await attach("see @a.txt:10-20", { files })).text).toContain("It has no line 10: its last is 1.");
});
