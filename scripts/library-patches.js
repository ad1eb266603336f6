// Every change that the build makes to a library, all for speed. Each fails the build when its text is gone.
// `npm run bench -- patches` shows what each one buys.
import { readFileSync } from "node:fs";

/** @typedef {{ name: string, file: RegExp, except?: RegExp, why: string, edits: [from: string | RegExp, to: string][] }} Patch */

const lazyRegex = (/** @type {string} */ name, /** @type {string} */ method) =>
  `let ${name}Compiled; const ${name} = { ${method}: (...args) => (${name}Compiled ??= new RegExp(String.raw\`$1\`, "v"))${method.startsWith("[") ? "" : "."}${method}(...args) };`;

/** @type {Patch[]} */
export const PATCHES = [
  {
    name: "highlight.js",
    file: /highlight\.js\/lib\/core\.js$/,
    // That package has an older copy of its own.
    except: /cli-highlight/,
    why: "It makes each mode with a property descriptor, and compiles the grammar's top level again for every line.",
    edits: [
      [
        "top = Object.create(mode, { parent: { value: top } });",
        "const parent = top; top = Object.create(mode); top.parent = parent;",
      ],
      [
        "const md = compileLanguage(language);",
        "const md = language.isCompiled ? language : compileLanguage(language);",
      ],
    ],
  },

  {
    name: "pi-tui utils",
    file: /pi-tui\/dist\/utils\.js$/,
    why: "It builds an Intl.Segmenter (20 ms) and Unicode regexes (35 ms) on load. Latin text needs neither.",
    edits: [
      [
        'const segmenter = new Intl.Segmenter(undefined, { granularity: "grapheme" });',
        `let intl; const segmenter = { segment: (input) => /^[\\x20-\\x7e\\xa0-\\u02ff]*$/.test(input)
          ? Array.from(input, (segment, index) => ({ segment, index, input }))
          : (intl ??= new Intl.Segmenter(undefined, { granularity: "grapheme" })).segment(input) };`,
      ],
      [/const zeroWidthRegex = \/(.*)\/v;/, lazyRegex("zeroWidthRegex", "test")],
      [/const rgiEmojiRegex = \/(.*)\/v;/, lazyRegex("rgiEmojiRegex", "test")],
      [/const leadingNonPrintingRegex = \/(.*)\/v;/, lazyRegex("leadingNonPrintingRegex", "[Symbol.replace]")],
      // Text that is Latin but for its styles, such as a line with the caret, is as wide as it is long.
      [
        "let width = 0;\n    for (const { segment } of segmenter.segment(clean))",
        "if (/^[\\x20-\\x7e\\xa0-\\xac\\xae-\\u02ff]*$/.test(clean)) return clean.length;\n$&",
      ],
    ],
  },
  {
    name: "provider-utils",
    file: /@ai-sdk\/provider-utils\/dist\/index\.mjs$/,
    why: "It loads Node's fetch (25 ms) before the first request, only to lower-case names, and gives each event three web streams to cross.",
    edits: [
      ["headers instanceof Headers", 'headers[Symbol.toStringTag] === "Headers"'],
      ["new Headers(normalizeHeaders(headers))", "new Map(Object.entries(normalizeHeaders(headers)))"],
      // The same parser and the same validation, in one stream. `replyBody` bounds the size of an event.
      [
        /function parseJsonEventStream\(\{[^)]*\) \{\n {2}return stream\.pipeThrough\(new TextDecoderStream.*?\n\}/s,
        `import { createParser } from "eventsource-parser";
        function parseJsonEventStream({ stream, schema }) {
          const decoder = new TextDecoder();
          const texts = [];
          const parser = createParser({ onEvent: ({ data }) => data === "[DONE]" || texts.push(data) });
          const reader = stream.getReader();
          const ready = asSchema(schema);
          return new ReadableStream({
            async pull(controller) {
              while (texts.length === 0) {
                const { done, value } = await reader.read();
                if (done) return controller.close();
                parser.feed(decoder.decode(value, { stream: true }));
              }
              for (const text of texts.splice(0)) controller.enqueue(await safeParseJSON({ text, schema: ready }));
            },
            cancel: (reason) => reader.cancel(reason),
          }, { highWaterMark: 0 });
        }`,
      ],
    ],
  },
  {
    name: "marked-terminal",
    file: /marked-terminal\/index\.js$/,
    why: "It loads all of highlight.js, an emoji list and a table layout at once. They load from the installed packages if used.",
    edits: [
      [
        "import Table from 'cli-table3';",
        `import { createRequire } from "node:module";
        const load = (name) => createRequire(createRequire(import.meta.url).resolve("marked-terminal"))(name);
        function Table(options) { return new (load("cli-table3"))(options); }`,
      ],
      [
        "import { highlight as highlightCli } from 'cli-highlight';",
        'const highlightCli = (code, options) => load("cli-highlight").highlight(code, options);',
      ],
      ["import * as emoji from 'node-emoji';", 'const emoji = { get: (name) => load("node-emoji").get(name) };'],
    ],
  },
];

/**
 * The library build has no command line, so not every patch finds its file there.
 * @returns {import("esbuild").Plugin}
 */
export function libraryPatches({ mustAllApply = true } = {}) {
  return {
    name: "library-patches",
    setup(build) {
      const wanted = PATCHES.filter(({ name }) => name !== process.env.CLAI_BUILD_WITHOUT_PATCH);
      const unused = new Set(wanted);
      for (const patch of wanted) {
        build.onLoad({ filter: patch.file }, ({ path }) => {
          if (patch.except?.test(path)) return undefined;
          unused.delete(patch);
          let contents = readFileSync(path, "utf8");
          for (const [from, to] of patch.edits) {
            const edited = contents.replace(from, to);
            if (edited === contents) throw new Error(`${path} no longer holds ${from}. Update its patch. ${patch.why}`);
            contents = edited;
          }
          return { contents };
        });
      }
      build.onEnd(({ errors }) => ({
        errors:
          errors.length > 0 || !mustAllApply
            ? []
            : [...unused].map(({ file }) => ({ text: `No bundled file matches the patch for ${file}.` })),
      }));
    },
  };
}
