import * as fs from "node:fs";
import { dirname } from "node:path";
import { ancestors, messageOf, type PluginHost, plural, revealControls, writeFileSafely } from "clai";
import { type Store, statOf } from "./store.ts";
import { type Change, combine, same, type Version } from "./version.ts";

export interface Restored {
  /** What restoring did, so that it can be reversed in its turn. */
  readonly changes: readonly Change[];
  /** The files that were left as they are, each with why. */
  readonly left: readonly string[];
}

/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 10;

/**
 * Puts files back as they were before some changes, asking first about any that someone has changed since.
 * Undefined when the user backs out, and then nothing was touched.
 */
export async function restore(
  host: PluginHost,
  store: Store,
  steps: readonly Change[],
  startedAt: number,
): Promise<Restored | undefined> {
  const { changes, interleaved } = combine(steps);
  const name = (path: string) => revealControls(host.roots.display(path));
  const look = ({ path, after }: Change) => store.capture(path, after?.unkept ? 0 : undefined);
  const left: string[] = [];
  const planned = changes.flatMap((change) => {
    const now = look(change);
    if (same(now, change.before)) return [];
    if (now?.unkept || change.before?.unkept)
      left.push(`${name(change.path)} (too large or unreadable, so no copy is kept)`);
    else return [{ change, now, touched: interleaved.has(change.path) || !same(now, change.after) }];
    return [];
  });

  const touched = planned.filter((step) => step.touched).map(({ change }) => name(change.path));
  const overwrite = touched.length > 0 && (await mayOverwrite(host, touched));
  if (overwrite === undefined) return undefined;

  const done: Change[] = [];
  // Removals first: a file may stand where a folder has to come back, or the other way round.
  for (const { change, now, touched } of planned.toSorted(
    (a, b) => Number(!!a.change.before) - Number(!!b.change.before),
  )) {
    const { path, before } = change;
    try {
      if ((touched && !overwrite) || !same(look(change), now)) throw new Error("changed since, so it was kept");
      put(store, path, before);
      done.push({ path, before: now, after: before });
      if (!before) removeNewFolders(host, dirname(path), startedAt);
    } catch (error) {
      left.push(`${name(path)} (${messageOf(error)})`);
    }
  }
  return { changes: done, left };
}

async function mayOverwrite({ ui }: PluginHost, names: readonly string[]): Promise<boolean | undefined> {
  const answer = await ui.confirm(
    `Overwrite ${names.length === 1 ? "it" : "them"} too? With n, the rest is still restored.`,
    {
      show: () =>
        ui.print([`${plural(names.length, "file")} changed since then:`, ...names].join("\n"), { kind: "ask" }),
    },
  );
  return answer.status === "cancelled" ? undefined : answer.status === "answered" && answer.value;
}

function put(store: Store, path: string, version: Version): void {
  if (!version) return fs.rmSync(path, { force: true });
  const content = store.content(version);
  if (!content) throw new Error("its copy has been pruned");
  const nearest = ancestors(dirname(path)).find((folder) => fs.existsSync(folder)) ?? "/";
  if (fs.realpathSync.native(nearest) !== nearest) throw new Error("its folder is now a link");
  const there = statOf(path);
  if (there?.isDirectory()) fs.rmdirSync(path);
  else if (there && (version.link || !there.isFile() || !(there.mode & 0o200))) fs.rmSync(path);
  fs.mkdirSync(dirname(path), { recursive: true });
  if (version.link) return fs.symlinkSync(content, path);
  writeFileSafely(path, content, version.mode);
  // A file that is there keeps its permissions, which git's copy does not know, but for being executable.
  const { mode } = fs.statSync(path);
  if ((mode ^ version.mode) & 0o100)
    fs.chmodSync(path, version.mode & 0o100 ? mode | ((mode & 0o444) >> 2) : mode & ~0o111);
}

function removeNewFolders({ roots }: PluginHost, start: string, since: number): void {
  for (const folder of ancestors(start)) {
    const born = statOf(folder)?.birthtimeMs;
    const isOld = born === undefined || (born > 0 && born < since - CLOCK_SLACK_MS);
    if (isOld || roots.all.includes(folder) || fs.readdirSync(folder).length > 0) return;
    fs.rmdirSync(folder);
  }
}
