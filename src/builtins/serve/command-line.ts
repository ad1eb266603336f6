import { UsageError } from "clai";
import { type Command, CommanderError } from "commander";

type Env = Readonly<Record<string, string | undefined>>;

/** Parses `args`, with `AGENTAPI_NAME` standing in for a missing `--name`. False when it printed the help instead. */
export function parseCommandLine(command: Command, args: readonly string[], env: Env): boolean {
  try {
    command
      .exitOverride()
      .configureOutput({ outputError: () => {} })
      .parse(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return false;
    throw new UsageError(`${error.message.replace(/^error: /, "").replace(/\.$/, "")}. See ${command.name()} --help.`);
  }
  for (const option of command.options) {
    const value = env[`AGENTAPI_${option.name().toUpperCase().replaceAll("-", "_")}`];
    const key = option.attributeName();
    if (value && !option.negate && command.getOptionValueSource(key) !== "cli")
      command.setOptionValueWithSource(key, value, "env");
  }
  return true;
}
