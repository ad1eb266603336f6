import { existsSync, readdirSync, statSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { columns, formatDuration, type PluginHost, plainText, readJsonFile, UsageError, z } from "clai";

const PROBE_LIMIT_MS = 2000;

/** Jupyter's connection file. */
const connectionSchema = z.object({
  transport: z.enum(["tcp", "ipc"]).default("tcp"),
  ip: z.string(),
  shell_port: z.number(),
  iopub_port: z.number(),
  stdin_port: z.number(),
  control_port: z.number(),
  key: z.string(),
  signature_scheme: z.string().default("hmac-sha256"),
});

export type Connection = z.output<typeof connectionSchema>;

export interface LiveKernel {
  readonly name: string;
  readonly file: string;
  readonly connection: Connection;
}

export function runtimeFolder({ env, paths }: PluginHost): string {
  const data =
    process.platform === "darwin"
      ? join(paths.home, "Library/Jupyter")
      : join(env.XDG_DATA_HOME || join(paths.home, ".local/share"), "jupyter");
  return env.JUPYTER_RUNTIME_DIR || join(env.JUPYTER_DATA_DIR || data, "runtime");
}

export function address({ transport, ip }: Connection, port: number): string {
  return transport === "ipc" ? `ipc://${ip}-${port}` : `tcp://${ip}:${port}`;
}

export async function findKernel(host: PluginHost, wanted: string): Promise<LiveKernel> {
  const kernels = await liveKernels(host);
  const exact = kernels.filter(({ name }) => name === nameOf(wanted));
  const [found, rival] = exact.length > 0 ? exact : kernels.filter(({ name }) => name.startsWith(nameOf(wanted)));
  if (found && !rival) return found;
  const names = kernels.map(({ name }) => name).join(", ") || "none";
  throw new UsageError(
    `${rival ? "More than one" : "No"} live kernel is named ${wanted}. The live ones are: ${names}.`,
  );
}

/** `clai --kernels` */
export async function printKernels(host: PluginHost): Promise<number> {
  const rows = (await liveKernels(host)).map(({ name, file }) => [
    name,
    `up ${formatDuration(Date.now() - statSync(file).mtimeMs)}`,
    file,
  ]);
  const text = columns(rows).join("\n") || `No kernel is live in ${runtimeFolder(host)}.`;
  await new Promise((resolve) => process.stdout.write(`${plainText(text)}\n`, resolve));
  return 0;
}

function nameOf(file: string): string {
  return file.replace(/^.*\//, "").replace(/^kernel-|\.json$/g, "");
}

async function liveKernels(host: PluginHost): Promise<LiveKernel[]> {
  const folder = runtimeFolder(host);
  const files = (existsSync(folder) ? readdirSync(folder) : []).filter((name) => name.endsWith(".json")).sort();
  const kernels = files.map(async (name) => {
    const file = join(folder, name);
    const connection = readConnection(file);
    return connection && (await listens(connection)) ? [{ name: nameOf(name), file, connection }] : [];
  });
  return (await Promise.all(kernels)).flat();
}

/** Undefined for any other file, and for a kernel on another machine. */
function readConnection(file: string): Connection | undefined {
  try {
    const connection = connectionSchema.parse(readJsonFile(file));
    if (connection.transport === "ipc" || /^127(\.\d+){3}$/.test(connection.ip)) return connection;
    return ["localhost", "0.0.0.0", "*"].includes(connection.ip) ? { ...connection, ip: "127.0.0.1" } : undefined;
  } catch {
    return undefined;
  }
}

/** A kernel that was killed leaves its file behind. */
function listens({ transport, ip, shell_port }: Connection): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = transport === "ipc" ? connect({ path: `${ip}-${shell_port}` }) : connect(shell_port, ip);
    const settle = (live: boolean) => () => {
      socket.destroy();
      resolve(live);
    };
    socket.setTimeout(PROBE_LIMIT_MS, settle(false)).on("connect", settle(true)).on("error", settle(false));
  });
}
