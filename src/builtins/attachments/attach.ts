import { dirname } from "node:path";
import { type ContentPart, messageOf, type PluginHost, plainText, shellQuote, topics } from "clai";
import type { Located } from "./located.ts";
import { readAttachment } from "./read.ts";
import { type Reference, referencedFiles } from "./references.ts";

const MAX_FILES = 50;
const MAX_CHARACTERS = 120_000;

interface Request {
  readonly text: string;
  /** Dropped or pasted by the user, and so theirs to give from anywhere. */
  readonly given: readonly string[];
  /** Named by the text, which a command file or a plugin may have written. */
  readonly typed: readonly Located[];
  readonly signal: AbortSignal;
}

/** The parts for a prompt's files. One that cannot be attached is reported to the user and the model, and the rest go on. */
export async function attach(host: PluginHost, { text, given, typed, signal }: Request): Promise<ContentPart[]> {
  const { roots, session } = host;
  const spelt: Reference[] = [...typed, ...referencedFiles(text, roots)];
  const all = [...new Set([...given, ...spelt.map(({ path }) => path)])];
  const paths = all.slice(0, MAX_FILES);
  // As many characters as the window has tokens is about a quarter of it.
  const characters = Math.min(MAX_CHARACTERS, Math.floor((session.model?.contextWindow ?? Infinity) / paths.length));
  const limits = { characters, inputs: session.model?.inputs ?? [] };
  const parts: ContentPart[] = [];
  const leaveOut = (what: string, why: string) => {
    host.emit(topics.problems, { level: "warning", message: plainText(`Not attached: ${what}. ${why}`) });
    parts.push({ type: "text", text: `[Not attached: ${what}. ${why}]` });
  };
  for (const path of paths) {
    try {
      const mentions = spelt.filter((candidate) => candidate.path === path);
      if (mentions[0] && !given.includes(path)) await checkAccess(host, mentions[0], signal);
      const places = [...(given.includes(path) ? [undefined] : []), ...mentions.map(({ lines }) => lines)];
      const sent = new Set<string>();
      for (const lines of new Set(places)) {
        const { content, summary } = await readAttachment(path, limits, lines);
        signal.throwIfAborted();
        if (sent.has(summary)) continue;
        sent.add(summary);
        parts.push(...content);
        host.ui.print(plainText(`Attached ${roots.display(path)} · ${summary}`));
      }
    } catch (error) {
      signal.throwIfAborted();
      leaveOut(roots.display(path), messageOf(error));
    }
  }
  if (all.length > paths.length) leaveOut(`${all.length - paths.length} more`, `A prompt takes ${MAX_FILES} files.`);
  return parts;
}

async function checkAccess({ roots, gate, ui }: PluginHost, file: Located, signal: AbortSignal): Promise<void> {
  if (!roots.contains(file.path) && !roots.readOutside)
    throw new Error(`It is outside the open folders. Paste its path alone, or use /root add ${dirname(file.path)}`);
  const verdict = await gate.check({ kind: "read", path: file.path, named: file.named });
  if (verdict === "deny") throw new Error("A rule denies reading it.");
  if (verdict === "allow") return;
  const name = roots.display(file.named ?? file.path);
  const answer = await ui.confirm(`Reading ${plainText(name)} needs approval. Send it to the model?`, { signal });
  if (answer.status === "no_terminal")
    throw new Error(`Reading it needs approval, which --allow ${shellQuote(`read(${name})`)} gives.`);
  if (answer.status !== "answered" || !answer.value) throw new Error("The user held it back.");
}
