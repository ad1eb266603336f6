import { oneLine, type PluginHost, unlessAborted } from "clai";
import { type AskGit, awakeTimeout, type GitHead, inertGit, readGitHead } from "clai/unstable";

/** The first request waits for git no longer than this. */
const LIMIT_MS = 1000;
const STATUS_BYTES = 240;
const STATUS_SETTINGS = [
  "color.status=false",
  "status.branch=false",
  "status.relativePaths=true",
  "core.quotePath=false",
];

export interface GitState {
  /** Such as `branch main`. Undefined when git cannot tell. */
  readonly head: string | undefined;
  readonly changes: string;
}

/** What git says of the working folder. The branch is found apart, since it comes at once in any repository. */
export async function readGitState(host: PluginHost): Promise<GitState> {
  const signal = awakeTimeout(LIMIT_MS);
  const inTime = <Value>(work: Promise<Value>) => unlessAborted(work, signal).catch(() => undefined);
  const ask = await inTime(inertGit(host, { cwd: host.roots.cwd, settings: STATUS_SETTINGS, signal }));
  if (!ask) return { head: undefined, changes: "" };
  const [head, status] = await Promise.all([
    readGitHead(host.roots.project) ?? inTime(askForHead(ask)),
    inTime(ask(["status", "--short", "--no-renames", "--", "."])),
  ]);
  const changes = status?.code === 0 ? shortened(status.output) : "changes unknown";
  return { head: head && (head.isDetached ? "a detached HEAD" : `branch ${oneLine(head.name, 60)}`), changes };
}

async function askForHead(ask: AskGit): Promise<GitHead | undefined> {
  const answer = await ask(["symbolic-ref", "--quiet", "--short", "HEAD"]);
  return answer?.code === 0 || answer?.code === 1 ? { name: answer.output, isDetached: answer.code === 1 } : undefined;
}

function shortened(status: string): string {
  const lines = status.split("\n").filter(Boolean);
  if (lines.length === 0) return "no changes";
  let room = STATUS_BYTES;
  const shown = lines.filter((line) => {
    room -= Buffer.byteLength(line) + 1;
    return room >= 0;
  });
  const rest = lines.length - shown.length;
  return ["with these changes:", ...shown, ...(rest > 0 ? [`(${rest} not listed)`] : [])].join("\n");
}
