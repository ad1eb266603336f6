import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Child, type PluginHost, plainText } from "clai";
import { type Connection, type LiveKernel, runtimeFolder } from "./connections.ts";
import { findPython } from "./requirements.ts";

export interface OwnKernel extends LiveKernel {
  readonly python: string;
  readonly child: Child;
  /** Says why, once the process has ended and its files are gone. */
  readonly ended: Promise<string>;
}

/** Starts ipykernel on sockets in a private folder, which no other user can reach and no port can clash with. */
export async function launch(host: PluginHost): Promise<OwnKernel> {
  const python = await findPython(host);
  host.signal.throwIfAborted();
  const name = `clai-${randomUUID().slice(0, 8)}`;
  const file = join(runtimeFolder(host), `kernel-${name}.json`);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const sockets = mkdtempSync(join(host.env.TMPDIR ?? tmpdir(), "clai-py-"));
  const connection: Connection = {
    ...{ transport: "ipc", ip: join(sockets, "k"), shell_port: 1, iopub_port: 2, stdin_port: 3, control_port: 4 },
    ...{ key: randomUUID(), signature_scheme: "hmac-sha256" },
  };
  writeFileSync(file, JSON.stringify({ ...connection, hb_port: 5 }), { mode: 0o600 });

  const child = host.spawn(python, ["-m", "ipykernel_launcher", "-f", file], {
    env: { PYDEVD_DISABLE_FILE_VALIDATION: "1" },
  });
  let complaints = "";
  child.stdout.resume();
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    complaints = (complaints + text).slice(-1000);
  });
  const ended = child.exited
    .then(({ code, signal }) => {
      host.log(`Kernel ${name} ended.`, complaints);
      const lastWords = code ? plainText(complaints).trim().split("\n").at(-1) : "";
      return [signal ?? `exit code ${code}`, lastWords].filter(Boolean).join(": ");
    }, String)
    .finally(() => {
      for (const path of [file, sockets]) rmSync(path, { recursive: true, force: true });
    });
  return { name, file, connection, python, child, ended };
}
