// A snapshot holds nothing of ignored files or of those outside the open folders. To tell later that a command moved
// or destroyed one, clai notes their stamps beforehand. It never reads them.
import { basename, dirname, join, resolve } from "node:path";
import { isInside, type PluginHost } from "clai";
import { paced } from "clai/unstable";
import { namesIn, realOf, statOf } from "./disk.ts";
import { ownFolders, TOOL_MADE } from "./excludes.ts";
import type { Snapshot } from "./snapshot.ts";
import { type Stamp, stampOf } from "./version.ts";

export interface Sighting extends Stamp {
  readonly path: string;
  readonly mode: number;
  /** It is a folder that was not looked into, and stands for all that it holds. */
  readonly folder?: true;
  /** A command has this very file among its words. */
  readonly named?: true;
}

/** How many entries are looked at, so that a huge folder costs no more than a few milliseconds. */
const BUDGET = { hidden: 2000, named: 500 };
const MAX_WORDS = 1000;
const WORD = /(>\s*|\bcd\s+)?("[^"\n]*"|'[^'\n]*'|(?:\\.|[^\s;&|<>()="'`])+)/g;

export function sightHidden(host: PluginHost, snapshots: readonly Snapshot[]): Promise<Sighting[]> {
  const paths = snapshots.flatMap(({ root, hidden }) =>
    hidden.slice(0, BUDGET.hidden).map((name) => resolve(root, name)),
  );
  return sight(host, paths, BUDGET.hidden);
}

/** The files that a command seems to name. A wrong guess costs nothing: most words are no file. */
export async function sightNamed(host: PluginHost, command: string, cwd: string): Promise<Sighting[]> {
  const folders = [cwd];
  const named = new Set<string>();
  const overwritten = new Set<string>();
  for await (const { lead, word } of paced(wordsOf(command).slice(0, MAX_WORDS))) {
    const spelt = word.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => host.paths.home).replace(/^\$\{?PWD\}?/, ".");
    const paths = folders.slice(-3).flatMap((folder) => expand(resolve(folder, spelt)));
    if (lead.startsWith("cd")) folders.push(...paths);
    else for (const path of paths) (lead ? overwritten : named).add(path);
  }
  const paths = [...named, ...overwritten].filter((path) => !isInside(host.roots.cwd, path));
  const sightings = await sight(host, paths, BUDGET.named);
  return sightings.map((sighting) => (named.has(sighting.path) ? { ...sighting, named: true } : sighting));
}

/** Quoted text counts both as one word and as a script, which it is for `sh -c`. */
function wordsOf(command: string): { lead: string; word: string }[] {
  return [...command.matchAll(WORD)].flatMap(([, lead = "", word = ""]) => {
    if (!/^["']/.test(word)) return [{ lead, word: word.replace(/\\(.)/g, "$1") }];
    const inner = word.slice(1, -1);
    return [{ lead, word: inner }, ...(/\s/.test(inner) ? wordsOf(inner) : [])];
  });
}

/** The real paths that a word stands for, with a pattern in its last part filled in. */
function expand(path: string): string[] {
  try {
    const folder = realOf(dirname(path));
    const name = basename(path);
    const wildcard = name.search(/[*?[{]/);
    if (wildcard < 0) return statOf(join(folder, name)) ? [join(folder, name)] : [];
    const start = name.slice(0, wildcard);
    const end = name.split(/[*?\]}]/).at(-1) ?? "";
    const matches = namesIn(folder).filter((entry) => entry.startsWith(start) && entry.endsWith(end));
    return matches.slice(0, BUDGET.named).map((entry) => join(folder, entry));
  } catch {
    return [];
  }
}

/** Goes breadth first, so that what the budget leaves out is what lies deepest. */
async function sight(host: PluginHost, paths: readonly string[], budget: number): Promise<Sighting[]> {
  if (paths.length === 0) return [];
  const own = ownFolders(host);
  const queue = paths.slice(0, budget);
  const sightings: Sighting[] = [];
  for await (const path of paced(queue)) {
    if (TOOL_MADE.includes(basename(path)) || own.some((folder) => isInside(path, folder))) continue;
    const stats = statOf(path);
    if (!stats) continue;
    const sighting = { path, mode: stats.mode & 0o777, ...stampOf(stats) };
    if (stats.isFile() || stats.isSymbolicLink()) sightings.push(sighting);
    if (!stats.isDirectory()) continue;
    const room = basename(path) === ".git" ? 0 : budget - queue.length;
    const names = room > 0 ? namesIn(path) : undefined;
    if (!names || names.length > room) sightings.push({ ...sighting, folder: true });
    for (const name of names?.slice(0, room) ?? []) queue.push(join(path, name));
  }
  return sightings;
}
