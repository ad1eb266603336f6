import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { findKernel, runtimeFolder } from "../../../src/builtins/python/connections.ts";
import { findPython } from "../../../src/builtins/python/requirements.ts";
import { deferred, needs, sandbox, shell } from "../../support/index.js";

/** Listens on a port of its own, and hands each connection on once `opened` has settled. */
async function relay(port, { opened = Promise.resolve(), onData = () => {} }) {
  const server = createServer(async (client) => {
    client.on("error", () => {});
    await opened;
    const kernel = connect(port, "127.0.0.1").on("error", () => {});
    client.on("data", onData).pipe(kernel).pipe(client);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return server.address().port;
}

test("the first cell waits for the channel of input, whose questions a kernel would otherwise drop", async () => {
  needs("ipykernel");
  const { host } = await shell();
  mkdirSync(runtimeFolder(host), { recursive: true });
  const command = ["-m", "ipykernel_launcher", "-f", `${runtimeFolder(host)}/kernel-lab.json`];
  const kernel = spawn(await findPython(host), command, { env: host.env, stdio: "ignore" });
  onTestFinished(() => void kernel.kill("SIGKILL"));
  await expect.poll(() => findKernel(host, "lab").catch(() => {})).toBeDefined();
  const { connection } = await findKernel(host, "lab");

  // Input gets through only when clai has greeted the kernel more often than a first answer takes.
  const greeted = deferred();
  let greetings = 0;
  const onData = (bytes) => {
    if (bytes.includes("kernel_info_request") && ++greetings === 8) greeted.resolve();
  };
  const shell_port = await relay(connection.shell_port, { onData });
  const stdin_port = await relay(connection.stdin_port, { opened: greeted.promise });
  const box = sandbox({ "kernel-slow.json": JSON.stringify({ ...connection, shell_port, stdin_port }) });
  const clai = await shell({
    builtIns: ["python"],
    env: { JUPYTER_RUNTIME_DIR: box.cwd },
    settings: { "python.kernel": "slow", "python.start": true },
    answers: ["Ada"],
  });
  await clai.send("print(input('Who?').upper())");
  expect(clai.printed.at(-1)).toBe("│ ADA");
});
