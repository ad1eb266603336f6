import { join } from "node:path";
import { type PluginHost, type ScriptedReply, scriptedModel, shellQuote } from "clai";
import { BUG, createSample, FIX } from "./sample.ts";

const LABEL = "This is a scripted demo, not a language model.";
const NEXT = "For real work, choose a model with `/login` or `/model`.";
const WORD_PAUSE_MS = 12;

/** Whatever the prompt, it makes the same three calls, through the real loop, tools and gate. */
export function demoModel(host: PluginHost) {
  return scriptedModel(
    ({ prompt }): ScriptedReply => {
      const turn = prompt.slice(prompt.findLastIndex(({ role }) => role === "user"));
      const parts = turn.flatMap(({ content }) => (typeof content === "string" ? [] : [...content]));
      const results = parts.filter((part) => part.type === "tool-result");
      const read = parts.find((part) => part.type === "tool-call");
      const cart: string = Object(read?.input).path ?? join(createSample(host), "cart.mjs");
      const test = { name: "shell", input: { command: `node ${shellQuote(cart.replace(/mjs$/, "test.mjs"))}` } };
      const steps: ScriptedReply[] = [
        {
          text: `${LABEL} I will read the sample's code first.`,
          calls: [{ name: "read_file", input: { path: cart } }],
        },
        {
          text: "`total` takes the percentage off as if it were an amount.",
          calls: [{ name: "edit_file", input: { path: cart, old_text: BUG, new_text: FIX } }],
        },
        { text: "Now the test.", calls: [test] },
        {
          text: `## Fixed\n\n\`total\` now takes **a share** of the sum, and the test passes:\n\n\`\`\`js\n${FIX}\n\`\`\`\n\n${NEXT}`,
        },
      ];
      const failed = results.some(({ output }) => output.type === "error-text");
      return failed
        ? { text: `That call did not go through, so the demo ends here. ${NEXT}` }
        : (steps[results.length] ?? { text: NEXT });
    },
    { pauseMs: host.ui.interactive ? WORD_PAUSE_MS : 0 },
  );
}
