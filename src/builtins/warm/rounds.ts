import { clip, type JsonObject, type Message, textOf, userMessage, z } from "clai";

const MAX_RESULT = 600;

/** One example: a prompt, the calls that served it, and the reply. */
export const ROUND = z.object({
  name: z.string(),
  prompt: z.string(),
  calls: z.array(z.object({ name: z.string(), input: z.custom<JsonObject>(), result: z.string() })),
  reply: z.string(),
});
export type Round = z.infer<typeof ROUND>;

/** The last turn of a conversation, without its failed calls, reasoning, notes and attachments. */
export function lastRound(name: string, messages: readonly Message[]): Round {
  const start = messages.findLastIndex((message) => message.role === "user" && message.kind === "prompt");
  const [prompt, ...rest] = start < 0 ? [] : messages.slice(start);
  const last = rest.findLast(({ role }) => role !== "user");
  if (!prompt || last?.role !== "assistant" || last.content.some(({ type }) => type === "tool-call")) {
    throw new Error("There is no finished turn to save. Let one run to its reply first.");
  }
  const calls = rest.flatMap(({ content }, at) =>
    content.flatMap((part) => {
      if (part.type !== "tool-call") return [];
      // Some servers use one id again in every step.
      const result = rest.slice(at).find((message) => message.role === "tool" && message.callId === part.callId);
      if (result?.role !== "tool" || result.isError) return [];
      return [{ name: part.name, input: part.input, result: clip(textOf(result.content), MAX_RESULT) }];
    }),
  );
  if (calls.length === 0) throw new Error("The last turn made no tool call that worked, so it shows nothing.");
  return { name, prompt: textOf(prompt.content.slice(0, 1)), calls, reply: textOf(last.content).trim() || "Done." };
}

export function toMessages({ prompt, calls, reply }: Round, place: number): Message[] {
  const assistant = { role: "assistant", model: "warm:example" } as const;
  return [
    userMessage(`(An example from another project.) ${prompt}`),
    ...calls.flatMap(({ name, input, result }, step): Message[] => {
      // Nine letters and digits, the only form that Mistral's chat templates take.
      const callId = `warm${String(place * 1000 + step).padStart(5, "0")}`;
      return [
        { ...assistant, content: [{ type: "tool-call", callId, name, input }] },
        { role: "tool", callId, name, isError: false, content: [{ type: "text", text: result }] },
      ];
    }),
    { ...assistant, content: [{ type: "text", text: reply }] },
  ];
}
