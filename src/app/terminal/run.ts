import { constants } from "node:os";
import { onAbort, withDeadline } from "../../kit/abort.ts";
import { plainText } from "../../kit/controls.ts";
import { messageOf } from "../../kit/errors.ts";
import { letKeysIn } from "../../kit/slices.ts";
import { Ending } from "../process/ending.ts";
import { captureOutput, watchStrays } from "../process/strays.ts";
import type { Setup } from "../runtime/options.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { SessionParts } from "../session/assemble.ts";
import { Session } from "../session/session.ts";
import { pasteable } from "./pasteable.ts";
import type { Screen } from "./screen.ts";
import { Shell } from "./shell.ts";

const CLOSE_LIMIT_MS = 15_000;

/** A session on a screen that is already taking keys. Returns the exit code. */
export async function runInteractive(
  screen: Screen,
  runtime: Runtime,
  setup: Setup,
  prompt: string | undefined,
): Promise<number> {
  const { terminal, editor } = screen;
  const session = new Session(runtime, setup);
  await letKeysIn();
  const { router, loader, log } = session.parts;
  const ending = new Ending();
  let quit: (code: number) => void = () => {};
  const quitting = new Promise<number>((resolve) => {
    quit = resolve;
  });
  const shell = new Shell(screen, session, quit);
  const { ui, history } = shell;
  onAbort(ending.asked, () => quit(ending.code ?? 1));
  onAbort(terminal.hungUp, () => ending.begin(128 + constants.signals.SIGHUP, "The terminal hung up."));
  process.on("SIGHUP", () => terminal.hangUp());
  ending.onSignal("SIGTERM");
  // While another program has the terminal, ctrl+c is meant for it.
  ending.onSignal("SIGINT", () => terminal.taken);
  watchStrays(loader);
  const restoreOutput = captureOutput(log, loader);

  const early = [prompt ?? "", ...shell.earlyLines];
  for (const line of early) router.send(line);
  const ready = async () => {
    await welcome(session.parts, shell);
    for (const line of early) history.remember(line);
  };

  try {
    return await Promise.race([session.start(ui, ready).then(() => quitting), quitting]);
  } finally {
    // What was typed and never ran can be recalled next time.
    for (const line of [...router.takeBack(), editor.take()]) history.remember(line);
    ui.dialogs.cancel();
    // A reply that came after the exit would be typed into the user's shell.
    await shell.colorsKnown;
    const closed = withDeadline(session.close(), CLOSE_LIMIT_MS, "Closing took too long.");
    await ending.closing(closed).catch((error) => log.write("clai", error));
    await shell.backlog.drawn.catch((error) => log.write("clai", error));
    const flags = [...modelFlags(session.parts), ...(setup.flagsToResume ?? [])];
    const resume = ["clai", ...flags.map(pasteable), "--resume"].join(" ");
    screen.release();
    // The terminal wraps this line, and not clai, so that it can be copied as one command.
    if (session.storedId)
      terminal.write(`\n${ui.theme.muted(plainText(`Resume with: ${resume} ${session.storedId}`))}\n`);
    await ending.output(terminal.output.drained());
    restoreOutput();
    if (terminal.hungUp.aborted) {
      // Node's own exit aborts when it cannot restore a terminal that is gone.
      process.removeAllListeners("SIGHUP");
      process.kill(process.pid, "SIGHUP");
    }
  }
}

/** An address never goes without its model: the stored model's key would be sent there. */
function modelFlags({ models: { current, redirect }, settings }: SessionParts): string[] {
  if (!current) return [];
  if (redirect?.provider === current.provider) return ["--model", current.id, "--base-url", redirect.baseUrl];
  const stored = settings.stored.get("model");
  return stored === undefined || stored === current.id ? [] : ["--model", current.id];
}

/** What the user sees first: what was loaded, the conversation that they resumed, and a way to a model if they have none. */
async function welcome(parts: SessionParts, shell: Shell): Promise<void> {
  const { host, models, reloads, dispatcher } = parts;
  shell.greet();
  if (host.session.messages.length > 0) shell.replay();
  await shell.backlog.drawn;
  reloads.startWatching();
  if (models.unusable) return shell.ui.print(models.unusable, "error");
  if (models.current) return;
  const { login } = await import("../commands/login.ts");
  await login(parts, "").catch((error) => dispatcher.problem("error", messageOf(error)));
}
