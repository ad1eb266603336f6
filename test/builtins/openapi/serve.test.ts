import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { call, modelServer, sandbox } from "../../support/index.js";

type Request = { messages: { text: string }[] };

test("clai drives a program through the description that clai serve publishes", async () => {
  const box = sandbox();
  const token = ["plum", "tree", "42"].join("-");
  const program = ["bash", "--norc", "--noprofile"];
  const served = box.start(["serve", "--port", "0", "--stable-ms", "100", "--token", token, "--", ...program]);
  while (!served.output.stdout.includes("\n")) await once(served.child.stdout, "data");
  const origin = /http:\S+/.exec(served.output.stdout)?.[0];

  // Each step is repeated until its result shows the text beside it.
  const steps = [
    [call("clai_serve_get_status"), '"stable"'],
    [call("clai_serve_post_message", { body: { type: "user", content: "echo $((6 * 7))x" } }), '"ok":true'],
    [call("clai_serve_get_messages"), "42x"],
    [call("clai_serve_subscribe_events"), "event: status_change"],
    [call("clai_serve_post_upload", { body: { file: "walrus" } }), "filePath"],
  ] as const;
  let at = 0;
  const server = await modelServer(({ messages }: Request) => {
    const last = messages.at(-1)?.text ?? "";
    if (last.includes(steps[at][1])) at++;
    return steps[at]?.[0] ?? readFileSync(/"filePath":"(.+?)"/.exec(last)?.[1] ?? "", "utf8");
  });
  const credentials = `openapi.credentials=${JSON.stringify([{ origin, env: "SERVED" }])}`;
  const flags = ["--spec", `${origin}/openapi.json`, "--set", credentials, "--allow", "network(127.0.0.1)"];
  const run = await box.run([...server.args(), ...flags, "-p", "go"], { env: { SERVED: token } });
  expect(run.stdout, run.stderr).toBe("walrus\n");
  expect(JSON.stringify(server.requests.at(-1).body)).not.toContain(token);
  served.child.kill("SIGTERM");
  await served.done;
});
