import { z } from "zod";
import { topic } from "../plugins/api/topics.ts";

/** Between the app and its frontends. Not part of the plugin API. */
export const shellTopics = {
  /** A line is being acted on now. It has no `text` when that was given already. */
  lines: topic("clai.line", z.custom<{ text: string | undefined; startsTurn: boolean }>()),
  settings: topic("clai.settings", z.custom<null>()),
};
