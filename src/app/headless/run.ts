import { constants } from "node:os";
import { withDeadline } from "../../kit/abort.ts";
import { messageOf, UsageError } from "../../kit/errors.ts";
import { mediaTypeOf } from "../../kit/media.ts";
import { readableText } from "../../kit/text-files.ts";
import type { ContentPart } from "../../plugins/api/messages.ts";
import { App } from "../app.ts";
import { Core } from "../core.ts";
import type { AppOptions } from "../options.ts";
import { start } from "../start.ts";
import { watchStrays } from "../strays.ts";
import { headlessFrontend } from "./frontend.ts";
import { type OutputFormat, Report } from "./report.ts";
import { readStdin } from "./stdin.ts";

/** One turn with no terminal. Returns the exit code. */
export async function runHeadless(
  options: AppOptions,
  prompt: string | undefined,
  format: OutputFormat,
): Promise<number> {
  const report = new Report(format);
  // A closed pipe, as with `| head`, must not cut a turn short in the middle of an edit.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  process.stdout.write = process.stderr.write.bind(process.stderr);
  let app: App | undefined;
  let code: number;
  try {
    const { text, attachments } = await readPrompt(prompt, report);
    app = new App(
      new Core(options),
      headlessFrontend((line) => report.note(line)),
    );
    code = await converse(app, report, text, attachments);
  } catch (error) {
    report.problem(messageOf(error));
    code = error instanceof UsageError ? 2 : 1;
  }
  await app?.close();
  await report.finish(app?.conversation.messages.length && !options.noSession ? app.conversation.id : undefined);
  return code;
}

async function converse(app: App, report: Report, text: string, attachments: readonly ContentPart[]): Promise<number> {
  const { registry } = app.core;
  let code: number | undefined;
  const signalled = new Promise<void>((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
      process.on(signal, () => {
        code = 128 + constants.signals[signal];
        resolve();
      });
    }
  });
  app.onError = (error) => {
    code ??= error instanceof UsageError ? 2 : 1;
  };
  watchStrays(app);
  report.follow(app.host);
  const work = async () => {
    await start(app);
    if (registry.all("judge").length === 0 && registry.all("tool").length > 0)
      report.note("clai: no gate: tools run without approval.");
    app.router.send(text, { attachments });
    // The turn has its own timer. This one is for sub-agents that outlive it.
    const { timeout_s } = app.core.settings.shell;
    const deadline = performance.now() + (timeout_s ?? 0) * 1000;
    await app.queue.drained();
    const rest = app.settled();
    if (timeout_s && !app.agent.idle)
      await withDeadline(rest, deadline - performance.now(), `Stopped after ${timeout_s} s (--timeout).`);
    await rest;
  };
  await Promise.race([work(), signalled]);
  if (code !== undefined) return code;
  return report.result && report.result.outcome !== "completed" ? 1 : report.unanswered ? 3 : 0;
}

async function readPrompt(
  prompt: string | undefined,
  report: Report,
): Promise<{ text: string; attachments: ContentPart[] }> {
  const given = prompt === "-" ? undefined : prompt;
  const piped = await readStdin(given !== undefined, (note) => report.note(`clai: ${note}`));
  const mediaType = given ? mediaTypeOf(piped) : undefined;
  if (given && mediaType)
    return { text: given, attachments: [{ type: "file", mediaType, data: piped.toString("base64") }] };
  const data = readableText(piped);
  if (data === undefined) throw new UsageError("The piped input is neither text, a picture, a sound nor a PDF.");
  const text = given ?? data.trimEnd();
  if (!text.trim()) throw new UsageError('The prompt is empty. Give one: clai -p "TEXT"');
  return {
    text,
    attachments: given && data.trim() ? [{ type: "text", text: `<stdin>\n${data.trimEnd()}\n</stdin>` }] : [],
  };
}
