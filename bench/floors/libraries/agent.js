import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import * as z from "zod";
import { connect } from "../../../src/kit/sqlite.ts";

/** Node's own `fetch` would take longer to load, and to let the process end. */
async function post(url, { method, headers, body }) {
  const [incoming] = await once(request(url, { method, headers }).end(body), "response");
  return new Response(Readable.toWeb(incoming), { headers: incoming.headers });
}

/** Streams replies through the provider's package, runs their commands, and stores each message. */
export class Agent {
  #prompt = [];
  #input = z.object({ command: z.string() });
  #tools = [{ type: "function", name: "shell", inputSchema: z.toJSONSchema(this.#input) }];

  constructor(url, onText) {
    this.onText = onText;
    this.model = createOpenAICompatible({ name: "chat", baseURL: url, fetch: post })("mock");
    const database = connect(join(process.env.HOME, "floor.db"));
    database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE IF NOT EXISTS messages (json)");
    this.insert = database.prepare("INSERT INTO messages VALUES (?)");
  }

  async turn(text) {
    this.#add("user", { type: "text", text });
    for (let call = await this.#reply(); call; call = await this.#reply()) {
      const { toolCallId, toolName } = call;
      const input = this.#input.parse(JSON.parse(call.input));
      this.#add("assistant", { type: "tool-call", toolCallId, toolName, input });
      const value = (await spawn("bash", ["-c", input.command]).stdout.toArray()).join("");
      this.#add("tool", { type: "tool-result", toolCallId, toolName, output: { type: "text", value } });
    }
  }

  async #reply() {
    const { stream } = await this.model.doStream({ prompt: this.#prompt, tools: this.#tools });
    let text = "";
    let call;
    for await (const part of stream) {
      if (part.type === "tool-call") call = part;
      if (part.type !== "text-delta") continue;
      text += part.delta;
      this.onText(part.delta);
    }
    if (text) this.#add("assistant", { type: "text", text });
    return call;
  }

  #add(role, part) {
    this.#prompt.push({ role, content: [part] });
    this.insert.run(JSON.stringify(part));
  }
}
