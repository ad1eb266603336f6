import { isIP } from "node:net";
import { messageOf, UsageError } from "clai";
import { AGENTS, type Agent, agentOfType, DEFAULT_STABLE_MS, guessAgent } from "clai/screentracker";
import { Command, Option } from "commander";
import { type Access, hostList, originList } from "./access.ts";
import { parseCommandLine } from "./command-line.ts";

export const DEFAULT_PORT = 3284;
const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];
const DEFAULT_ORIGINS = [DEFAULT_PORT, 3000, 3001].map((port) => `http://localhost:${port}`);

export interface ServeOptions extends Access {
  readonly program: readonly string[];
  readonly agent: Agent;
  readonly host: string;
  readonly port: number;
  readonly columns: number;
  readonly rows: number;
  readonly stableMs: number;
  readonly ready: RegExp | undefined;
  /** The token was made here, so the user has yet to see it. */
  readonly newToken: boolean;
  readonly initialPrompt: string | undefined;
  readonly loadFrom: string | undefined;
  readonly saveTo: string | undefined;
  readonly pidFile: string | undefined;
  readonly printOpenapi: boolean;
}

function serveCommand(): Command {
  const collect = (value: string, earlier: string[] = []) => [...earlier, ...value.split(",")];
  return new Command("clai serve")
    .description("Put a terminal program behind an HTTP API. AGENTAPI_NAME stands in for any --name.")
    .usage("[flags] -- PROGRAM…")
    .argument("[program...]")
    .option("-t, --type <type>", `${AGENTS.map(({ type }) => type).join(", ")}; guessed from the program's name`)
    .option("-p, --port <number>", "0 picks a free one", String(DEFAULT_PORT))
    .option("--host <address>", "where to listen", "127.0.0.1")
    .option("--token <token>", "the bearer token; otherwise one is made and printed")
    .option("--no-token", "ask for none; on loopback only")
    .option("-a, --allowed-hosts <a,b>", `Host headers to accept, or * (default: ${LOOPBACK_NAMES})`, collect)
    .option("-o, --allowed-origins <a,b>", `web pages that may call, or * (default: ${DEFAULT_ORIGINS})`, collect)
    .option("-W, --term-width <columns>", "the terminal's width", "80")
    .option("-H, --term-height <rows>", "the terminal's height", "1000")
    .option("--ready <regex>", "what the screen shows when the program takes input")
    .option("--stable-ms <ms>", "how long the screen must rest", String(DEFAULT_STABLE_MS))
    .option("-I, --initial-prompt <text>", "the first message; otherwise piped stdin")
    .option("-s, --state-file <file>", "keep the conversation here")
    .option("--load-state [true|false]", "read the state file at the start")
    .option("--save-state [true|false]", "write it at the end and on SIGUSR1")
    .option("--pid-file <file>", "write the process id here")
    .option("-P, --print-openapi", "print the API's description and exit")
    .addOption(new Option("-c, --chat-base-path <path>", "accepted for agentapi's sake").hideHelp())
    .addOption(new Option("--experimental-acp").hideHelp());
}

/** Undefined when the user asked for help. */
export function parseOptions(
  args: readonly string[],
  env: Readonly<Record<string, string | undefined>>,
): ServeOptions | undefined {
  const command = serveCommand();
  if (!parseCommandLine(command, args, env)) return undefined;
  const given = command.opts();
  const printOpenapi = truth("--print-openapi", given.printOpenapi) ?? false;
  if (truth("--experimental-acp", given.experimentalAcp))
    throw new UsageError("clai serve has no ACP transport. Leave out --experimental-acp to use a terminal.");
  if (!command.args[0] && !printOpenapi) throw new UsageError("Name the program to serve, as in: clai serve -- bash");

  const host = String(given.host).replace(/^\[(.*)\]$/, "$1");
  const loopback = host === "localhost" || host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
  const open =
    given.token === false || (!given.token && truth("AGENTAPI_NO_TOKEN", env.AGENTAPI_NO_TOKEN || undefined));
  if (open && !loopback)
    throw new UsageError(
      `--no-token would let anyone who reaches ${host} type into the program. Use --token, or listen on 127.0.0.1.`,
    );
  if (typeof given.token === "string" && !/^[!-~]+$/.test(given.token))
    throw new UsageError("--token must be printable ASCII with no spaces.");
  const stateFile = (flag: string, value: unknown): string | undefined => {
    const wanted = truth(flag, value);
    if (wanted && !given.stateFile) throw new UsageError(`${flag} needs --state-file.`);
    return wanted === false ? undefined : given.stateFile;
  };
  return {
    ...{ program: command.args, host, printOpenapi, initialPrompt: given.initialPrompt, pidFile: given.pidFile },
    agent: given.type ? checked("--type", () => agentOfType(given.type)) : guessAgent(command.args[0] ?? ""),
    ready: given.ready ? checked("--ready", () => new RegExp(given.ready)) : undefined,
    port: whole("--port", given.port, 0, 65_535),
    columns: whole("--term-width", given.termWidth, 10, 1000),
    rows: whole("--term-height", given.termHeight, 10, 65_535),
    stableMs: whole("--stable-ms", given.stableMs, 1, 3_600_000),
    token: open ? undefined : (given.token ?? crypto.randomUUID().replaceAll("-", "")),
    newToken: !open && !given.token,
    hosts: hostList(list(given.allowedHosts) ?? [...new Set([...LOOPBACK_NAMES, inUrl(host)])]),
    origins: originList(list(given.allowedOrigins) ?? DEFAULT_ORIGINS),
    loadFrom: stateFile("--load-state", given.loadState),
    saveTo: stateFile("--save-state", given.saveState),
  };
}

export function inUrl(host: string): string {
  return isIP(host) === 6 ? `[${host}]` : host;
}

/** In the environment, a list is separated by spaces. */
function list(value: string[] | string | undefined): string[] | undefined {
  return typeof value === "string" ? value.split(/\s+/).filter(Boolean) : value;
}

function whole(flag: string, text: string, least: number, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new UsageError(`${flag} takes a whole number from ${least} to ${most}, not "${text}".`);
}

function truth(flag: string, value: unknown): boolean | undefined {
  if (value === undefined) return undefined;
  if (/^(true|t|1)$/i.test(String(value))) return true;
  if (/^(false|f|0)$/i.test(String(value))) return false;
  throw new UsageError(`${flag} takes true or false, not "${value}".`);
}

function checked<Value>(flag: string, make: () => Value): Value {
  try {
    return make();
  } catch (error) {
    throw new UsageError(`${flag}: ${messageOf(error)}`);
  }
}
