import { createInterface } from "node:readline";
import { anySignal, type Finding, type PluginHost, RIPGREP_FLAGS, ripgrepPath } from "clai";

const TIME_LIMIT_MS = 30_000;

/** Gives each line of ripgrep's output to `take` until that returns false. Returns whether the search ran to its end. */
export async function ripgrep(
  host: PluginHost,
  args: readonly string[],
  signal: AbortSignal,
  take: (line: string) => boolean,
): Promise<boolean> {
  const child = host.spawn(ripgrepPath(), [...RIPGREP_FLAGS, "--no-messages", ...args], {
    signal: anySignal(signal, AbortSignal.timeout(TIME_LIMIT_MS)),
  });
  const complaints = child.stderr.toArray();
  for await (const line of createInterface({ input: child.stdout, crlfDelay: Infinity })) {
    if (take(line)) continue;
    await child.stop();
    return false;
  }
  const { code } = await child.exited;
  signal.throwIfAborted();
  const complaint = Buffer.concat(await complaints)
    .toString()
    .trim();
  if (code === 2 && complaint) throw new Error(complaint);
  return code !== null;
}

export async function ripgrepFinding(host: PluginHost): Promise<Finding> {
  const version = await host
    .spawn(ripgrepPath(), ["--version"])
    .output()
    .then(
      ({ stdout }) => stdout.split("\n")[0],
      () => undefined,
    );
  return {
    subject: "ripgrep",
    detail: version || "not found",
    fix: version ? undefined : "Install ripgrep, so that rg is on PATH.",
  };
}
