import { type AssistantPart, clip, type Message, userMessage, z } from "clai";

export const cutSchema = z
  .object({
    /** Messages up to this id are left out, but for those in `kept`. */
    through: z.number(),
    kept: z.array(z.number()),
    summary: z.string(),
    /** Some messages were left out that the summary does not cover. */
    gap: z.boolean(),
    /** Set when even the latest step was too large: up to this id, long texts are cut to `characters`. */
    shortened: z.object({ through: z.number(), characters: z.number() }).optional(),
  })
  .optional();

export type Cut = NonNullable<z.output<typeof cutSchema>>;

const SUMMARY_HEADING =
  "Earlier messages were replaced by this summary. It includes any work already done on the request that follows.";
const GAP = "Earlier messages were left out to fit the window. Check the state of the work before you repeat a step.";
const SHORTENED = "shortened to fit the window";

/** What stands in for the messages that are left out. */
export function preface({ summary, gap }: Cut): Message[] {
  const text = [summary && `${SUMMARY_HEADING}\n\n<summary>\n${summary}\n</summary>`, gap && GAP].filter(Boolean);
  return text.length > 0 ? [userMessage(text.join("\n\n"), "note")] : [];
}

/** Goes by id alone, so that the content of what is cut can stay on disk. A message without one is never cut. */
export function remaining(messages: readonly Message[], cut: Cut | undefined): readonly Message[] {
  if (!cut) return messages;
  const { through, kept, shortened } = cut;
  const left = messages.filter(({ id }) => id === undefined || id > through || kept.includes(id));
  if (!shortened) return left;
  return left.map((message) =>
    (message.id ?? Infinity) <= shortened.through ? shorten(message, shortened.characters) : message,
  );
}

/** The messages as the model gets them. */
export function applyCut(messages: readonly Message[], cut: Cut | undefined): readonly Message[] {
  return cut ? [...preface(cut), ...remaining(messages, cut)] : messages;
}

/** What the user typed, which is never shortened. */
export function isTyped(message: Message): boolean {
  return message.role === "user" && message.kind !== "note";
}

/** About what a picture costs, in characters of text. */
const FILE_CHARACTERS = 5000;

function shorten(message: Message, characters: number): Message {
  if (isTyped(message)) return message;
  const short = (text: string) => clip(text, characters, SHORTENED);
  const content = message.content.map((part): AssistantPart => {
    if (part.type === "text") return { ...part, text: short(part.text) };
    if (part.type === "file" && characters < FILE_CHARACTERS)
      return { type: "text", text: `[${part.path ?? part.mediaType} is left out to fit the window]` };
    // Reasoning is signed, so it goes whole or not at all.
    if (part.type !== "tool-call") return part;
    const entries = Object.entries(part.input).map(([key, value]) => [
      key,
      typeof value === "string" ? short(value) : value,
    ]);
    return { ...part, input: Object.fromEntries(entries) };
  });
  return { ...message, content } as Message;
}
