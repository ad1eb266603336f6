// The `clai` command. It loads the bundles through V8's code cache, which saves most of the time to compile them.
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { Script } from "node:vm";

/** A hash of all bundles, filled in by the build. V8 itself checks only a source's length. */
declare const BUILD_ID: string;

/** Each bundle that a start has needed, read when it is asked for. With its source, so that a start opens one file. */
type Cache = Map<string, () => { source: Buffer; compiled: Buffer }>;
type Wrapper = (exports: object, require: (name: string) => unknown, url: string) => void;

const SAVE_AFTER_MS = 5000;

/** The file holds the length of a JSON index, the index, then each bundle's compiled code and source, in its order. */
function readCache(file: string): Cache | undefined {
  try {
    const descriptor = fs.openSync(file, "r");
    const read = (start: number, size: number) => {
      const bytes = Buffer.allocUnsafeSlow(size);
      return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, size, start));
    };
    const { size } = fs.fstatSync(descriptor);
    let end = Math.min(size, 4 + read(0, 4).readUInt32LE(0));
    const cache: Cache = new Map();
    for (const [name, compiledSize, sourceSize] of JSON.parse(read(4, end - 4).toString())) {
      const start = end;
      end += compiledSize + sourceSize;
      cache.set(name, () => {
        const bytes = read(start, compiledSize + sourceSize);
        return { compiled: bytes.subarray(0, compiledSize), source: bytes.subarray(compiledSize) };
      });
    }
    return end === size ? cache : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(file: string, cache: Cache): void {
  const entries = [...cache].map(([name, read]) => ({ name, ...read() }));
  const json = JSON.stringify(entries.map(({ name, compiled, source }) => [name, compiled.length, source.length]));
  const index = Buffer.from(`    ${json}`);
  index.writeUInt32LE(index.length - 4);
  const temporary = `${file}.${process.pid}`;
  try {
    fs.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    for (const name of fs.readdirSync(dirname(file))) {
      if (!name.startsWith(BUILD_ID)) fs.rmSync(join(dirname(file), name), { force: true });
    }
    fs.writeFileSync(
      temporary,
      Buffer.concat([index, ...entries.flatMap(({ compiled, source }) => [compiled, source])]),
    );
    fs.renameSync(temporary, file);
  } catch {
    // With a full or read-only disk, the next start is only slower.
    fs.rm(temporary, () => {});
  }
}

function launch(): void {
  const { XDG_CACHE_HOME, HOME = "/" } = process.env;
  const cacheName = `${BUILD_ID}-${process.version}-${process.arch}`;
  const cacheFile = join(
    XDG_CACHE_HOME?.startsWith("/") ? XDG_CACHE_HOME : join(HOME, ".cache"),
    "clai",
    "code",
    cacheName,
  );
  const cache: Cache = readCache(cacheFile) ?? new Map();
  const folder = join(__dirname, "bundles");
  const url = pathToFileURL(join(folder, "main.js")).href;
  const nodeRequire = createRequire(__filename);
  const loaded = new Map<string, { script: Script; source: Buffer; exports: object }>();
  let unsaved: string[] = [];

  // Late, so that the cache holds the functions that have been compiled on first call too.
  const saveNext = () => {
    const name = unsaved.pop() ?? "";
    const bundle = loaded.get(name);
    if (!bundle) return;
    const entry = { source: bundle.source, compiled: bundle.script.createCachedData() };
    cache.set(name, () => entry);
    if (unsaved.length === 0) writeCache(cacheFile, cache);
  };
  // One bundle at a time, since keys wait meanwhile.
  const saveSlowly = () => {
    saveNext();
    if (unsaved.length > 0) setTimeout(saveSlowly).unref();
  };
  const load = (name: string): unknown => {
    if (!name.startsWith("./")) return nodeRequire(name);
    const known = loaded.get(name);
    if (known) return known.exports;
    const filename = folder + name.slice(1);
    const cached = cache.get(name)?.();
    const source = cached?.source ?? fs.readFileSync(filename);
    const script = new Script(source.toString("latin1"), { filename, cachedData: cached?.compiled });
    const exports = {};
    loaded.set(name, { script, source, exports });
    if (script.cachedDataRejected !== false) {
      if (unsaved.length === 0) setTimeout(saveSlowly, SAVE_AFTER_MS).unref();
      unsaved = [...loaded.keys()];
    } else if (unsaved.length > 0) unsaved.push(name);
    (script.runInThisContext() as Wrapper)(exports, load, url);
    return exports;
  };

  process.on("exit", () => {
    while (unsaved.length > 0) saveNext();
  });
  void (load("./main.js") as typeof import("./main.ts")).main(process.argv.slice(2)).then((code) => process.exit(code));
}

launch();
