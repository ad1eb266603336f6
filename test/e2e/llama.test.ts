// Opt-in: CLAI_TEST_LLAMA names a llama-server. The model's words are noise; all else is real.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROOT, sandbox } from "../support/index.js";

const WINDOW = 8192;

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function llama() {
  const box = sandbox();
  execFileSync(process.execPath, [`${ROOT}/scripts/tiny-gguf.js`, box.home]);
  const probe = createServer();
  const port = await listening(probe);
  await once(probe.close(), "close");
  const flags = `-m tiny.gguf --chat-template-file tiny.jinja --host 127.0.0.1 --port ${port} -c ${WINDOW} -np 1 -t 1 -n 600 --seed 1 --offline`;
  const server = spawn(process.env.CLAI_TEST_LLAMA, flags.split(" "), { cwd: box.home, env: box.env, stdio: "ignore" });
  onTestFinished(() => void server.kill("SIGKILL"));
  const origin = `http://127.0.0.1:${port}`;
  await expect.poll(() => fetch(`${origin}/health`).then(({ status }) => status, String)).toBe(200);
  const run = async (args, base = origin) => {
    const { stdout, stderr } = await box.run([
      "--model",
      "llamacpp",
      "--base-url",
      `${base}/v1`,
      "--json-stream",
      ...args,
    ]);
    return {
      stderr,
      events: stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    };
  };
  return { origin, run };
}

describe.runIf(process.env.CLAI_TEST_LLAMA)("a real llama-server", () => {
  test("lists its model and window, streams, and counts tokens", async () => {
    const { events } = await (await llama()).run(["--no-plugin", "coder", "-p", "Say something."]);
    expect(events.filter(({ type }) => type === "text").length).toBeGreaterThan(1);
    const usage = events.find(({ type }) => type === "usage");
    // A byte is a token here, so this is the server's count and not our estimate.
    expect([usage.model, usage.input_tokens > 120, events.at(-1).outcome]).toEqual([
      "llamacpp:tiny.gguf",
      true,
      "completed",
    ]);
  });

  test("makes grammar-forced calls, and takes their results back", async () => {
    const { origin, run } = await llama();
    const forcing = createServer(async (incoming, response) => {
      const text = Buffer.concat(await incoming.toArray()).toString();
      const body = text ? JSON.stringify({ ...JSON.parse(text), tool_choice: "required" }) : undefined;
      const reply = await fetch(origin + incoming.url, { method: incoming.method, body });
      response.writeHead(reply.status).end(Buffer.from(await reply.arrayBuffer()));
    });
    onTestFinished(() => void forcing.close());
    // Read-only, since the arguments are noise.
    const { events } = await run(
      ["--approve", "read_only", "--max-steps", "2", "-p", "Use a tool."],
      `http://127.0.0.1:${await listening(forcing)}`,
    );
    expect(events.find(({ type }) => type === "tool_result").tool).toMatch(/^(read_file|write_file|edit_file|shell)$/);
    expect(events.filter(({ type }) => type === "usage")).toHaveLength(2);
  });

  test("refuses a prompt past its window, which clai reports without retrying", async () => {
    const { events, stderr } = await (await llama()).run(["--no-plugin", "compaction", "-p", "x".repeat(WINDOW * 2)]);
    expect(stderr).toContain(`exceeds the available context size (${WINDOW} tokens)`);
    expect(events.map(({ type }) => type)).toEqual(["problem", "result"]);
  });
});
