import {
  clip,
  type JsonObject,
  type PluginHost,
  plainText,
  type Tool,
  type ToolCall,
  type ToolResult,
  tool,
  unlessAborted,
  z,
} from "clai";
import { Blocks } from "./blocks.ts";
import type { Execution, Kernel } from "./kernel.ts";
import { layerCall, PROXY_PROMPT } from "./layer.ts";
import { Notebook } from "./notebook.ts";
import { type Output, Outputs, pictureOf, textOfOutput } from "./outputs.ts";

const MAX_PICTURES = 8;
const NO_INPUT = "[input() got the end of input: nobody can answer it in run_python]";
const CANCELLED = "[cancelled: the code may have done part of its work, and runs on if it catches KeyboardInterrupt]";

/** Runs the user's cells and the agent's, and logs both. */
export class Cells {
  readonly notebook: Notebook;
  private readonly blocks: Blocks;

  constructor(
    private readonly host: PluginHost,
    private readonly proxy: boolean,
  ) {
    this.notebook = new Notebook(host);
    this.blocks = new Blocks(host);
  }

  async runForUser(kernel: Kernel, code: string, signal: AbortSignal): Promise<void> {
    const input = async (prompt: string, secret: boolean) => {
      this.blocks.close();
      if (prompt.startsWith(PROXY_PROMPT)) return this.askAgent(prompt, signal);
      const answer = await this.host.ui.ask({ prompt: prompt || "input()", secret, signal });
      return answer.status === "answered" ? answer.value : undefined;
    };
    try {
      const reply = await this.logged(kernel, "user", code, {
        code,
        history: true,
        signal,
        input,
        output: (made) => this.blocks.show(made),
      });
      // The help that `name?` asks for comes in the reply.
      for (const { data } of (reply.payload ?? []) as { data?: JsonObject }[])
        if (data) this.blocks.show({ output_type: "display_data", data, metadata: {} });
    } finally {
      this.blocks.close();
    }
  }

  tool(kernel: Kernel): Tool {
    return tool({
      name: "run_python",
      description:
        "Run Python in the user's live kernel. You read all their variables (user_names() lists them); what you assign stays in your own layer and lasts. Do not change their objects in place unasked.",
      input: z.object({ code: z.string().min(1) }),
      summary: ({ code }) => code,
      effects: ({ code }) => [{ kind: "exec", command: code, via: "python" }],
      execute: ({ code }, call) => this.runForAgent(kernel, code, call),
    });
  }

  private async runForAgent(kernel: Kernel, code: string, call: ToolCall): Promise<ToolResult> {
    const { signal } = call;
    const outputs = new Outputs();
    const remarks = new Set<string>();
    let latest = "";
    const output = (made: Output) => {
      outputs.add(made);
      latest = (latest + textOfOutput(made)).slice(-2000);
      call.progress(latest);
    };
    const input = async (prompt: string) => {
      if (prompt.startsWith(PROXY_PROMPT)) return this.askAgent(prompt, signal);
      remarks.add(NO_INPUT);
      return undefined;
    };
    const running = this.logged(kernel, "agent", code, { code: layerCall("run", code), signal, output, input });
    await unlessAborted(running, signal).catch((error) => {
      if (!signal.aborted) throw error;
      remarks.add(CANCELLED);
    });
    const printed = plainText(outputs.all.map(textOfOutput).join("")).trimEnd();
    const text = clip([printed || "(no output)", ...remarks].join("\n"), call.outputLimit);
    const pictures = outputs.all.flatMap((made) => pictureOf(made) ?? []).slice(-MAX_PICTURES);
    const error = outputs.all.find((made) => made.output_type === "error");
    const outcome = remarks.has(CANCELLED) ? "cancelled" : error?.ename;
    return { content: [{ type: "text", text }, ...pictures], isError: outcome !== undefined, outcome };
  }

  /** A cell that kills the kernel is logged too. */
  private async logged(kernel: Kernel, author: "user" | "agent", source: string, execution: Execution) {
    const outputs = new Outputs();
    let reply: JsonObject = {};
    try {
      reply = await kernel.execute({
        ...execution,
        output(made) {
          outputs.add(made);
          execution.output(made);
        },
      });
      return reply;
    } finally {
      this.notebook.log(author, source, outputs.all, (author === "user" && Number(reply.execution_count)) || null);
    }
  }

  private async askAgent(prompt: string, signal: AbortSignal): Promise<string> {
    if (!this.proxy) return JSON.stringify({ outcome: "stopped", reason: "start clai with --agent-proxy." });
    const result = await this.host.agent.run({
      task: prompt.slice(PROXY_PROMPT.length),
      instructions: "A Python program asks this. Your last message is returned to it as a string.",
      tools: ({ readOnly }) => readOnly === true,
      signal,
    });
    return JSON.stringify(result);
  }
}
