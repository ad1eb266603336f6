import { createServer, type RequestListener } from "node:http";
import { gzipSync } from "node:zlib";
import type { TestOptions } from "clai/testing";
import sharp from "sharp";
import { expect, test } from "vitest";
import { toMarkdown } from "../../../src/builtins/web/markdown.ts";
import { call, listen, modelServer, results, sandbox, shell } from "../../support/index.js";

async function site(handle: RequestListener) {
  const hits: string[] = [];
  const server = createServer((incoming, response) => {
    hits.push(incoming.url ?? "");
    handle(incoming, response);
  });
  return { url: `http://${await listen(server)}`, hits };
}
const serving = (body: string | Buffer, type = "text/html", status = 200, headers = {}) =>
  site((_, response) => response.writeHead(status, { "content-type": type, ...headers }).end(body));
const redirecting = (location: string) => serving("", "text/plain", 302, { location });

async function fetched(url: string, options: TestOptions = {}, offset?: number) {
  const clai = await shell({ builtIns: ["web"], replies: [call("web_fetch", { url, offset }), "Done."], ...options });
  await clai.send("go");
  return { clai, text: results(clai)[0] as string };
}

const PAGE = `<!doctype html><html><head><title>Guide</title><style>p{color:red}</style></head><body>
<nav><a href="/">Home</a></nav><script>track()</script><p hidden>unseen</p>
<h1>Install</h1><p>Set max_size, then see <a href="../api#x">the API</a>.<img src="data:image/png;base64,AAAA"></p>
<pre class="language-sh">a &amp;&amp; b\n  c</pre>
<table><tr><th>Key</th><th>Use</th></tr><tr><td>tab</td><td>next</td></tr></table></body></html>`;

test("a page comes as Markdown, with absolute links, code and tables, and without scripts", async () => {
  const { url } = await serving(PAGE);
  expect((await fetched(`${url}/docs/guide`)).text).toBe(
    [
      "Title: Guide",
      "# Install",
      `Set max_size, then see [the API](${url}/api#x).`,
      "```sh\na && b\n  c\n```",
      "| Key | Use |\n| --- | --- |\n| tab | next |",
    ].join("\n\n"),
  );
});

test.each([
  ["JSON as it is", '{"a":"<b>"}', "application/json", '{"a":"<b>"}'],
  ["a declared encoding", Buffer.from([0x93, 0xfa, 0x96, 0x7b]), "text/plain; charset=shift_jis", "日本"],
  ["an encoding in <meta>", Buffer.from('<meta charset="koi8-r">\xc4\xc1', "latin1"), "text/html", "да"],
  ["binary data as an error", Buffer.from([1, 0, 2]), "application/zip", "is not text (application/zip)"],
  ["a table of lists without its HTML", "<table><tr><td><ul><li>a</ul><td>b</table>", "text/html", /^[^<]*a[^<]*b/],
])("it gives %s", async (_, body, type, expected) => {
  expect((await fetched((await serving(body, type)).url)).text).toMatch(expected);
});

test("a page that is too slow to convert comes as bare text", () => {
  const html = `<script>track("<p>")</script>${"<p><b>word</b></p>".repeat(20_000)}`;
  expect(toMarkdown(html, new URL("https://example.com"), 1)).toBe("word\n".repeat(20_000).trim());
});

test("a picture comes as a picture, and an error page as an error", async () => {
  const create = { width: 2, height: 2, channels: 3, background: "red" } as const;
  const { clai } = await fetched((await serving(await sharp({ create }).png().toBuffer(), "image/png")).url);
  expect(clai.host.session.messages[2]?.content).toMatchObject([{ type: "file", mediaType: "image/png" }]);
  expect((await fetched((await serving("<p>Gone", "text/html", 404)).url)).text).toMatch(/HTTP 404 Not Found.\nGone/);
});

test("a long page is read on with an offset", async () => {
  const { url } = await serving(`${"a".repeat(40_000)}the end`, "text/plain");
  expect((await fetched(url)).text).toMatch(/^a+\n\n\[7 more characters. Go on with offset 40000.\]$/);
  expect((await fetched(url, {}, 40_000)).text).toBe("the end");
});

test("the size limit counts unpacked bytes, and tears no character", async () => {
  const { url } = await serving(gzipSync("é".repeat(5_000_000)), "text/plain", 200, { "content-encoding": "gzip" });
  const { text } = await fetched(url, { settings: { "web.max_bytes": 101 } });
  expect(text).toMatch(/^é{50}\n\n\[Only the first 101 bytes were read/);
});

test("a page that stalls, or redirects for ever, is given up", async () => {
  const stalled = await site((_, response) => response.write("the start"));
  expect((await fetched(stalled.url, { settings: { "web.timeout_s": 0.2 } })).text).toContain("took over 0.2 s");
  expect((await fetched((await redirecting("/again")).url)).text).toContain("redirects more than 10 times");
});

const AUTO = { builtIns: ["web", "approvals"], settings: { "approvals.mode": "auto" } };

test("even in auto, loopback needs a question or an explicit rule", async () => {
  const { url, hits } = await serving("inside", "text/plain");
  await fetched(url, AUTO);
  expect(hits).toEqual([]);
  const settings = { ...AUTO.settings, "approvals.allow": ["network(127.0.0.1)"] };
  expect((await fetched(url, { ...AUTO, settings })).text).toBe("inside");
});

test("a redirect passes the gate again for another host, and not for the same one", async () => {
  const target = await serving("arrived", "text/plain");
  const { url } = await site(({ url: path }, response) =>
    response.writeHead(302, { location: path === "/" ? "/next" : `${target.url}/end` }).end(),
  );
  const refused = await fetched(url, { ...AUTO, answers: ["y", "n"] });
  expect(refused.text).toContain(`${target.url}/end was not fetched`);
  expect(target.hits).toEqual([]);
  const allowed = await fetched(url, { ...AUTO, answers: ["y", "y"] });
  expect(allowed.text).toBe(`[Redirected to ${target.url}/end]\n\narrived`);
});

test("the built clai fetches a page, and --no-web takes the tool away", async () => {
  const [{ url }, box] = [await serving(PAGE), sandbox()];
  const model = await modelServer([call("web_fetch", { url }), "Read.", "No web."]);
  await box.run([...model.args(), "--approve", "bypass", "-p", "go"]);
  expect(model.requests[1].messages.at(-1).text).toMatch(/# Install.*\| tab \| next \|/s);
  await box.run([...model.args(), "--no-web", "-p", "go"]);
  expect(JSON.stringify(model.requests[2].tools)).not.toContain("web_fetch");
});
