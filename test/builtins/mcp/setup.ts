import { join } from "node:path";
import type { TestOptions, TestShell } from "clai/testing";
import { ROOT, sandbox, shell } from "../../support/index.js";

export const ODD_SERVER = join(ROOT, "test/builtins/mcp/odd-server.js");
export const odd = (...quirks: string[]) => ({ command: process.execPath, args: [ODD_SERVER, ...quirks] });
export const reference = (name: string, ...args: string[]) => ({
  command: process.execPath,
  args: [join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
});
export const config = (mcpServers: object) => JSON.stringify({ mcpServers });
export const OWN_FILE = "~/.config/clai/mcp.json";
/** Long enough for a loaded machine. */
export const PATIENT = { "mcp.wait_s": 50 };

/** A shell whose user has configured these servers. */
export async function withServers(servers: object, options: TestOptions = {}) {
  const box = sandbox({ [OWN_FILE]: config(servers) });
  const settings = { ...PATIENT, ...options.settings };
  const clai: TestShell = await shell({ builtIns: ["mcp"], home: box.home, ...options, settings });
  const log = () => (box.exists("server.log") ? box.read("server.log") : "");
  return { box, clai, log };
}

export const offered = (clai: TestShell, index: number) => clai.requests[index]?.tools?.map(({ name }) => name) ?? [];
export const pidsIn = (log: string) => [...log.matchAll(/^pid (\d+)/gm)].map(([, pid]) => pid);
