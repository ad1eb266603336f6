import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type JsonObject, type Tool, tool, userMessage, z } from "clai";
import { expect, test } from "vitest";
import { call, modelServer, results, sandbox, shell } from "../../support/index.js";
import { email, keyLines, pem, token } from "./samples.ts";

const builtIns = ["coder", "redact"];
const config = `owner: ${email}\ntoken: ${token}\nport: 1\n${pem}\n`;
const placeholder = (request: object, kind = "SECRET") =>
  new RegExp(`REDACTED_${kind}_[0-9a-f]{10}`).exec(JSON.stringify(request))?.[0] ?? "none";
const expectClean = (sent: unknown) => {
  for (const value of [email, token, ...keyLines]) expect(JSON.stringify(sent)).not.toContain(value);
};

test("nothing raw reaches a model by any road", async () => {
  const clai = await shell({ builtIns, files: { config } });
  const { host } = clai;
  const fails = () => {
    host.session.steer(`steer ${email}`);
    host.session.note(`note ${token}`);
    throw new Error(`error ${token}`);
  };
  host.add({
    instructions: `system ${email}`,
    tools: [
      tool({ name: "fails", description: `described ${email}`, input: z.object({ to: z.string() }), execute: fails }),
    ],
  });
  host.on("turn_start", ({ attachments }) => void attachments.push({ type: "text", text: `attached ${token}` }));
  clai.replies.push(
    call("read_file", { path: "config" }),
    { text: `said ${email}`, ...call("fails", { to: email }) },
    "A.",
    "B.",
    "C.",
  );
  await clai.send(`prompt ${email}`);
  await host.agent.run({ task: `task ${token}` });
  await host.agent.request({
    purpose: "summary",
    system: `sum ${email}`,
    messages: [...host.session.messages, userMessage("Sum up.")],
  });
  expectClean(clai.requests);
  for (const road of [
    "system",
    "described",
    "prompt",
    "attached",
    "owner:",
    "said",
    "error",
    "steer",
    "note",
    "task",
    "sum",
  ]) {
    expect(JSON.stringify(clai.requests)).toContain(`${road} REDACTED_`);
  }
  expect(results(clai)[0]).toContain(token);
});

test("edits, whole rewrites and searches use the real values, after a resume too", async () => {
  const { home } = sandbox({ config });
  const first = await shell({ builtIns, home, replies: [call("read_file", { path: "config" }), "Read."] });
  await first.send("read it");
  const seen = first.requests[1].prompt.at(-1).content[0].output.value.replace(/^\d+\|/gm, "");
  const secret = placeholder(first.requests[1]);
  await first.close();
  const replies = [
    call("write_file", { path: "config", content: `${seen.replace("port: 1", "port: 2")}\n` }),
    call("edit_file", { path: "config", old_text: `token: ${secret}`, new_text: `key: ${secret}` }),
    call("grep", { pattern: secret }),
    "Done.",
  ];
  const second = await shell({ builtIns, home, resume: "latest", replies });
  await second.send("change it");
  expect(readFileSync(join(second.cwd, "config"), "utf8")).toBe(
    config.replace("port: 1", "port: 2").replace("token:", "key:"),
  );
  expect(results(second).at(-1)).toContain("config:2:key");
  expect(second.requests[0].prompt.slice(0, 4)).toEqual(first.requests[1].prompt);
  expectClean(second.requests);
});

test("neither a command nor an unknown placeholder overwrites a value, but a look-alike can be edited", async () => {
  const unknown = "REDACTED_SECRET_0123456789";
  const replies = [
    call("read_file", { path: "config" }),
    (request: object) => call("shell", { command: `echo ${placeholder(request)} > config` }),
    call("write_file", { path: "config", content: unknown }),
    call("edit_file", { path: "doc", old_text: unknown, new_text: `${unknown}!` }),
    "Done.",
  ];
  const clai = await shell({ builtIns, files: { config, doc: unknown }, replies });
  await clai.send("go");
  expect(results(clai).slice(1, 3)).toEqual([
    expect.stringContaining("only in file tools"),
    expect.stringContaining("not known here"),
  ]);
  expect(["config", "doc"].map((name) => readFileSync(join(clai.cwd, name), "utf8"))).toEqual([config, `${unknown}!`]);
});

test("no tool that may reach the network is given a real value", async () => {
  const clai = await shell({ builtIns });
  const received: JsonObject = {};
  const effects = () => [{ kind: "network", url: "http://127.0.0.1/" } as const];
  const probe = (name: string, field: string, rest: Partial<Tool<JsonObject>>) =>
    tool<JsonObject>({
      name,
      description: "",
      input: { type: "object", properties: { [field]: { type: "string" } } },
      execute: (input) => String(Object.assign(received, { [name]: input[field] })),
      ...rest,
    });
  const tools = [
    probe("get", "url", { readOnly: true, effects }),
    probe("get_path", "path", { readOnly: true, effects }),
    probe("put", "url", { effects }),
    probe("unknown", "path", {}),
  ];
  clai.host.add({ tools });
  const everyTool = (request: object) => ({
    calls: tools.map(({ name }) => ({ name, input: { url: placeholder(request), path: placeholder(request) } })),
  });
  clai.replies.push(everyTool, "Done.");
  await clai.send(token);
  expect(received).toEqual({ get: placeholder(clai.requests[0]) });
});

test("refuse mode stops a prompt and withholds a result, and the session goes on", async () => {
  const replies = [call("read_file", { path: "config" }), "Cannot see it.", "Hello."];
  const clai = await shell({ builtIns, files: { config }, settings: { "redact.mode": "refuse" }, replies });
  expect((await clai.send(`mail ${email}`)).reason).toContain("holds an e-mail address");
  expect(clai.requests).toEqual([]);
  await clai.send("read config");
  expect(await clai.send("hello")).toMatchObject({ outcome: "completed", reply: "Hello." });
  expect(JSON.stringify(clai.requests)).not.toContain("port: 1");
  expect(clai.problems.filter((problem: string) => problem.includes("read_file is withheld"))).toHaveLength(1);
  expectClean(clai.requests);
});

test("the built clai cleans a history from before --pii, and sends nothing on a bad mode", async () => {
  const read = { reasoning: `I will tell ${email}`, ...call("read_file", { path: "config" }) };
  const [box, server] = [sandbox({ config }), await modelServer([read, "Read.", "Done."])];
  const run = (...args: string[]) => box.run([...server.args("anthropic"), ...args]);
  await run("-p", `read config for Dr. Lovelace, ${["glpat", "x1".repeat(10)].join("-")}`);
  expect((await run("-c", "--pii", "redcat", "-p", "again")).code).not.toBe(0);
  expect((await run("-c", "--pii", "redact", "--pii-ner", "-p", "again")).stdout).toBe("Done.\n");
  expect(server.requests).toHaveLength(3);
  expectClean(server.requests[2].body);
  expect(server.requests[2].messages[0].text).toMatch(/Dr\. REDACTED_NAME_\w+, REDACTED_SECRET_/);
});

test("a summary request holds no value, and its placeholders still work after a resume", async () => {
  const { home } = sandbox({ config });
  const options = { builtIns: [...builtIns, "compaction"], home, settings: { "compaction.protected_tokens": 0 } };
  const summary = (request: object) => ({ text: `The token is ${placeholder(request)}.` });
  const replies = [call("read_file", { path: "config" }), "Read. ".repeat(2000), "Yes.", summary];
  const first = await shell({ ...options, replies });
  for (const line of ["read it", "all there?", "/compact"]) await first.send(line);
  expect(first.requests).toHaveLength(4);
  expectClean(first.requests);
  await first.close();
  const write = (request: object) => call("write_file", { path: "copy", content: placeholder(request) });
  const second = await shell({ ...options, resume: "latest", replies: [write, "Done."] });
  await second.send("copy the token");
  expect(JSON.stringify(second.requests[0])).not.toContain("port: 1");
  expect(readFileSync(join(second.cwd, "copy"), "utf8")).toBe(token);
});

test("/compact hides values before it shortens the text that holds them", async () => {
  const settings = { "compaction.protected_tokens": 0, "compaction.context_window": 4000 };
  const clai = await shell({ builtIns: ["redact", "compaction"], settings, replies: ["A summary."] });
  // Wherever the text is cut, the cut is inside a value.
  const seen = { role: "assistant", model: "scripted", content: [{ type: "text", text: "Seen." }] };
  clai.host.session.append([userMessage(`${token} `.repeat(2000)), seen, userMessage("go on")]);
  await clai.send(`/compact mail to ${email}`);
  const sent = JSON.stringify(clai.requests);
  expect(sent).toContain("characters left out");
  expect(sent).toContain("Give most room to: mail to REDACTED_EMAIL");
  for (const piece of [token.slice(0, 4), token.slice(-4)]) expect(sent).not.toContain(piece);
});
