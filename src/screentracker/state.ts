import { closeSync, fsyncSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { z } from "zod";

export interface Message {
  /** Its position in the conversation. */
  readonly id: number;
  readonly role: "user" | "agent";
  readonly message: string;
  /** RFC 3339. */
  readonly time: string;
}

/** The format of agentapi's state files. */
export interface SavedState {
  readonly version: 1;
  readonly messages: readonly Message[];
  readonly initial_prompt: string;
  readonly initial_prompt_sent: boolean;
}

/** Undefined when there is no such file. Throws when it cannot be used. */
export function loadState(path: string): SavedState | undefined {
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    if (error instanceof Error && "code" in error && error.code === "ENOENT") return undefined;
    throw error;
  }
  const message = z.object({ message: z.string(), role: z.enum(["user", "agent"]), time: z.string() });
  const { data, error } = z
    .object({
      version: z.literal(1, "only version 1 is supported"),
      messages: z.array(message).nullish(),
      initial_prompt: z.string().default(""),
      initial_prompt_sent: z.boolean().default(false),
    })
    .safeParse(JSON.parse(text));
  if (error) throw new Error(`${path}: ${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}`);
  return { ...data, messages: (data.messages ?? []).map((saved, id) => ({ id, ...saved })) };
}

/** Writes the file whole or not at all, for its owner's eyes alone. */
export function saveState(path: string, state: SavedState): void {
  const temporary = `${path}.tmp`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const file = openSync(temporary, "w", 0o600);
  try {
    writeFileSync(file, `${JSON.stringify(state)}\n`);
    fsyncSync(file);
    renameSync(temporary, path);
  } finally {
    closeSync(file);
    rmSync(temporary, { force: true });
  }
}
