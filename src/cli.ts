import { isatty } from "node:tty";
import { CommanderError } from "commander";
import type { Setup } from "./app/runtime/options.ts";
import type { Runtime } from "./app/runtime/runtime.ts";
import type { Screen } from "./app/terminal/screen.ts";
import { BUILT_INS, SHARED_MODULES } from "./builtins/index.ts";
import { delivered } from "./cli/delivered.ts";
import { type Declaring, withoutYielding } from "./cli/flags.ts";
import { type Invocation, parse } from "./cli/parse.ts";
import { plainText } from "./kit/controls.ts";
import { messageOf, UsageError, withHint } from "./kit/errors.ts";
import { letKeysIn } from "./kit/slices.ts";

/** Does what the arguments ask, and returns the exit code. `opened` is a screen that already takes keys. */
export async function runCommandLine(argv: readonly string[], opened?: Screen): Promise<number> {
  try {
    return await run(argv, opened);
  } catch (error) {
    opened?.release();
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    const message = plainText(messageOf(error).replace(/^error: /, ""));
    const format = argv.includes("--json-stream") ? "json-stream" : argv.includes("--json") ? "json" : "text";
    const report = new (await import("./app/headless/report.ts")).Report(format);
    report.problem(error instanceof CommanderError ? withHint(message, "See clai --help.") : message);
    await report.finish(undefined);
    return error instanceof UsageError || error instanceof CommanderError ? 2 : 1;
  }
}

async function run(argv: readonly string[], opened: Screen | undefined): Promise<number> {
  const env = { ...process.env };
  const setupOf = ({ setup }: Invocation): Setup => ({ ...setup, cwd: process.cwd() });
  const withRuntime = async <Result>({ runtime: given }: Invocation, work: (runtime: Runtime) => Promise<Result>) => {
    const { Runtime } = await import("./app/runtime/runtime.ts");
    const runtime = new Runtime({ ...given, env, builtIns: BUILT_INS, shared: SHARED_MODULES });
    return work(runtime).finally(() => runtime.close());
  };
  // Finding the user's plugins opens a database. Most launches name nothing that a built-in does not explain.
  let declared = withoutYielding(BUILT_INS.filter((entry) => typeof entry !== "string"));
  let invocation = parse(argv, declared, { lenient: true, yielding: false });
  if (invocation.words.length > 0) {
    const { declaredPlugins } = await import("./cli/subcommands.ts");
    const discover = (given: Invocation) => withRuntime(given, (runtime) => declaredPlugins(runtime, setupOf(given)));
    declared = await discover(invocation);
    // Only now is it known whose flag that is. The plugins that it names may declare flags too.
    if (argv.some((word) => word.split("=")[0] === "--optin"))
      declared = await discover(parse(argv, declared, { lenient: true }));
    invocation = await parseStrictly(argv, declared);
  }
  const { words, format, subcommand, wrapper } = invocation;
  const setup = setupOf(invocation);
  if (invocation.doctor) {
    const { doctor } = await import("./cli/doctor.ts");
    return delivered(() => withRuntime(invocation, (runtime) => doctor(runtime, setup)));
  }
  if (subcommand) {
    const { runSubcommand } = await import("./cli/subcommands.ts");
    return delivered(() => withRuntime(invocation, (runtime) => runSubcommand(runtime, setup, subcommand)));
  }
  if (words.length > 0 && invocation.prompt !== undefined)
    throw new UsageError(`Put the whole prompt in quotes: "${words[0]}" is left over.`);
  const mayBeSlip = words.length > 0 && !argv.includes("--") && !invocation.barePrompt;
  const hint = mayBeSlip ? (await import("./cli/slips.ts")).checkWords(words, declared) : invocation.hint;
  if (hint) process.stderr.write(`clai: ${plainText(hint)}\n`);

  const prompt = invocation.prompt ?? (words.join(" ") || undefined);
  if (invocation.barePrompt && prompt === undefined && isatty(0))
    throw new UsageError('-p needs a prompt: clai -p "TEXT", or pipe one in.');
  const runShell = async (setup: Setup): Promise<number> => {
    if (format || !isatty(0) || !isatty(1)) {
      const { runHeadless } = await import("./app/headless/run.ts");
      return withRuntime(invocation, (runtime) => runHeadless(runtime, setup, prompt, format ?? "text"));
    }

    const screen = opened ?? (await (await import("./app/terminal/screen.ts")).Screen.open(env));
    try {
      const { runInteractive } = await loadBetweenKeys();
      return await withRuntime(invocation, (runtime) => runInteractive(screen, runtime, setup, prompt));
    } finally {
      screen.release();
    }
  };
  if (!wrapper) return runShell(setup);
  const { runWrapper } = await import("./cli/wrapper.ts");
  return withRuntime(invocation, (runtime) => runWrapper(runtime, setup, wrapper, runShell));
}

async function parseStrictly(argv: readonly string[], declared: readonly Declaring[]): Promise<Invocation> {
  try {
    return parse(argv, declared);
  } catch (error) {
    if (error instanceof CommanderError && error.code === "commander.unknownOption")
      error.message = (await import("./cli/slips.ts")).withOurFlag(error.message, declared);
    throw error;
  }
}

/** Loading blocks, so the largest parts of the terminal's shell come one at a time, and keys are drawn between them. */
async function loadBetweenKeys() {
  await letKeysIn();
  await import("./app/settings/shell-schema.ts");
  await letKeysIn();
  await import("./app/session/session.ts");
  await letKeysIn();
  const terminal = await import("./app/terminal/run.ts");
  await letKeysIn();
  return terminal;
}
