import type { Completer } from "clai";
import type { Kernel } from "./kernel.ts";

const JUDGE_LIMIT_MS = 1000;
const COMPLETE_LIMIT_MS = 10_000;
const STRING_OR_COMMENT = /("""|''')(?:\\.|[^\\])*?(\1|$)|(["'])(?:\\.|[^\\\n])*?\3|#[^\n]*/gs;

/** Whether enter should run the code. The kernel judges when it is free. */
export async function isComplete(kernel: Kernel | undefined, code: string): Promise<boolean> {
  const reply = kernel && !kernel.busy ? await kernel.ask("is_complete", { code }, JUDGE_LIMIT_MS) : undefined;
  return reply ? reply.status !== "incomplete" : looksComplete(code);
}

/** As at Python's own prompt, a block goes on until an empty line. */
export function looksComplete(code: string): boolean {
  // A long string that is still open counts as an open bracket.
  const bare = code.replace(STRING_OR_COMMENT, (_, opener, closer) => (opener && !closer ? "(" : "_"));
  const count = (pattern: RegExp) => bare.match(pattern)?.length ?? 0;
  if (count(/[([{]/g) > count(/[)\]}]/g)) return false;
  const last = bare.slice(bare.lastIndexOf("\n") + 1);
  const inBlock = /:[ _]*\n/.test(bare) && /^\s+\S/.test(last);
  return !inBlock && !/(:[ _]*|\\)$|^@/.test(last);
}

export async function complete(kernel: Kernel | undefined, code: string): Promise<Awaited<ReturnType<Completer>>> {
  if (/\n *$/.test(code)) return { from: code.length, items: [{ text: "    " }] };
  if (!kernel || kernel.busy) return undefined;
  // Jupyter counts code points.
  const characters = [...code];
  const reply = await kernel.ask("complete", { code, cursor_pos: characters.length }, COMPLETE_LIMIT_MS);
  if (!Array.isArray(reply?.matches)) return undefined;
  return {
    from: characters.slice(0, Number(reply.cursor_start)).join("").length,
    items: reply.matches.map((match) => ({ text: String(match) })),
  };
}
