import { type PluginHost, z } from "clai";

const SCHEMA = z.lazy(() => {
  /** `record` names what the turn changed, and `prompt` is the id of the message that started it. */
  const turn = z.object({ record: z.string(), prompt: z.number() });
  const undone = z.object({
    turns: z.array(turn),
    /** What taking them back changed. */
    record: z.string().optional(),
    /** The conversation's last message before and after, if it was rewound. */
    heads: z.object({ from: z.number(), to: z.number() }).optional(),
  });
  return z.object({ turns: z.array(turn), undone: z.array(undone) }).default({ turns: [], undone: [] });
});

export type Timeline = ReturnType<typeof timelineOf>;
export type Turn = z.output<typeof SCHEMA>["turns"][number];

/** The session's turns that changed files, oldest first, and those that `/redo` can bring back. */
export function timelineOf(host: PluginHost) {
  return host.state("timeline", "session", SCHEMA);
}
