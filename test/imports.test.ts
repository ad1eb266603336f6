import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { carriedPackages } from "../scripts/carried-packages.js";
import { ROOT } from "./support/index.js";

const { dependencies, optionalDependencies } = JSON.parse(readFileSync(`${ROOT}/package.json`, "utf8"));
const LAYERS = [
  "launcher",
  "main",
  "testing",
  "sdk",
  "cli",
  "index",
  "helpers",
  "app",
  "menus",
  "plugins",
  "kit",
  "theme",
];
const layerOf = (path) => path.split(/[/.]/)[0];
const folderOf = (path) => path.split("/").slice(0, 2).join("/");

const imports = readdirSync(`${ROOT}/src`, { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) => {
    const found = readFileSync(`${ROOT}/src/${file}`, "utf8").matchAll(
      /^(?:import|export) (type )?(?:[^;"`]*? from )?"([^"]+)";|\bimport\("([^"]+)"\)/gm,
    );
    return [...found].map(([, typeOnly, named, lazy]) => {
      const specifier = named ?? lazy;
      return {
        file,
        specifier,
        typeOnly,
        target: specifier.startsWith(".") ? join(dirname(file), specifier) : undefined,
      };
    });
  });
const breaking = (rule) => imports.filter(rule).map(({ file, specifier }) => `${file} imports ${specifier}`);

test("the scan finds imports", () => {
  expect(breaking(({ file }) => file === "cli.ts")).toContain("cli.ts imports ./builtins/index.ts");
});

test("imports run one way", () => {
  // Shared pieces may name the API's types.
  const allowed = ({ target, typeOnly }) => typeOnly && target.startsWith("plugins/api/");
  const upwards = ({ file, target }) =>
    LAYERS.includes(layerOf(target)) && LAYERS.indexOf(layerOf(target)) < LAYERS.indexOf(layerOf(file));
  expect(breaking((entry) => entry.target && upwards(entry) && !allowed(entry))).toEqual([]);
  expect(breaking(({ file }) => file === "theme.ts")).toEqual([]);
});

test("the agent and the store know nothing of the terminal", () => {
  expect(
    breaking(
      ({ file, specifier, target }) =>
        /^app\/(agent|store)\//.test(file) && (target?.startsWith("app/terminal/") || specifier.includes("pi-tui")),
    ),
  ).toEqual([]);
});

test("a front end imports nothing of the agent or the store", () => {
  const isFrontEnd = (file) => /^(app\/(terminal|headless)|testing|sdk)\//.test(file);
  expect(breaking(({ file, target }) => isFrontEnd(file) && /^app\/(agent|store)\//.test(target))).toEqual([]);
});

test("the shell uses every file of kit", () => {
  const used = new Set(imports.filter(({ file }) => !/^(index|helpers)\b/.test(file)).map(({ target }) => target));
  expect(readdirSync(`${ROOT}/src/kit`).filter((name) => !used.has(`kit/${name}`))).toEqual([]);
});

test("clai/unstable imports only what a built-in may, so that its files can be ejected", () => {
  expect(
    breaking(({ file, target }) => layerOf(file) === "unstable" && target && layerOf(target) !== "unstable"),
  ).toEqual([]);
});

test("a built-in imports its own folder, clai and packages; the shell imports no built-in", () => {
  const isBuiltIn = (path) => /^builtins\/.*\//.test(path ?? "");
  expect(
    breaking(
      ({ file, target }) =>
        target &&
        file !== "builtins/index.ts" &&
        (isBuiltIn(file) || isBuiltIn(target)) &&
        folderOf(file) !== folderOf(target),
    ),
  ).toEqual([]);
});

test("the screen tracker imports nothing else of ours", () => {
  expect(
    breaking(
      ({ file, specifier, target }) =>
        layerOf(file) === "screentracker" && (target ? layerOf(target) !== "screentracker" : /^clai\b/.test(specifier)),
    ),
  ).toEqual([]);
});

test("every package that src imports is a runtime dependency, or is carried in dist", () => {
  const carried = carriedPackages();
  const name = (specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0];
  expect(
    breaking(
      ({ specifier, target }) =>
        !target &&
        !/^(node:|#|clai\b)/.test(specifier) &&
        !carried.includes(specifier) &&
        !(name(specifier) in { ...dependencies, ...optionalDependencies }),
    ),
  ).toEqual([]);
});

/** Each way in which a file comes to import itself, type imports and lazy ones included. */
function circles(edges) {
  const found = [];
  const done = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) return void found.push([...trail.slice(trail.indexOf(file)), file].join(" → "));
    if (done.has(file)) return;
    for (const edge of edges) if (edge.file === file && edge.target) visit(edge.target, [...trail, file]);
    done.add(file);
  };
  for (const { file } of edges) visit(file, []);
  return found;
}

test("no import runs in a circle", () => {
  expect(circles(imports)).toEqual([]);
  expect(circles([...imports, { file: "theme.ts", target: "cli.ts" }])).not.toEqual([]);
});
