import { topic, z } from "clai";

/** What was asked and answered, for the transcript. */
export const answers = topic("ask_user.answers", z.custom<{ question: string; answer: string }[]>());
