import { type PluginHost, plainText, tool, wrap, z } from "clai";
import { answers } from "./answers.ts";

const TOOL = "ask_user";

const questionSchema = () =>
  z.object({
    question: z.string().min(1),
    options: z
      .array(
        // Models that learnt on other agents send plain strings.
        z.preprocess(
          (option) => (typeof option === "string" ? { label: option } : option),
          z.object({ label: z.string().min(1), description: z.string().optional() }),
        ),
      )
      .max(20)
      .optional(),
    multiple: z.boolean().optional(),
  });

export type Asked = z.output<ReturnType<typeof questionSchema>>;

export function activate(host: PluginHost): void {
  if (!host.ui.interactive) return;

  host.add({
    tools: [
      tool({
        name: TOOL,
        description:
          "Ask the user what only they can decide. Put the option that you recommend first. They can always type their own answer.",
        input: z.object({ questions: z.array(questionSchema()).min(1).max(10) }),
        readOnly: true,
        summary: ({ questions }) => questions.map(({ question }) => question).join(" "),
        execute: async ({ questions }, call) => (await import("./interview.ts")).interview(host, questions, call),
      }),
    ],
  });
  host.render(answers, (pairs, { theme, width }) =>
    pairs.flatMap(({ question, answer }) =>
      wrap(`${theme.muted(plainText(question))} ${theme.accent("→")} ${plainText(answer)}`, width),
    ),
  );

  // The user has not seen a sub-agent's work, so could make little of its questions.
  host.on("prepare_tools", (event) => {
    if (event.run.kind === "subagent") event.tools = event.tools.filter(({ name }) => name !== TOOL);
  });
}
