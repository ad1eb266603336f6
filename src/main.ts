import { isatty } from "node:tty";

/** Runs clai and returns its exit code. With no arguments there is nothing to parse, so the editor comes first. */
export async function main(argv: readonly string[]): Promise<number> {
  const isPlainStart = argv.length === 0 && isatty(0) && isatty(1);
  const screen = isPlainStart ? await (await import("./app/terminal/screen.ts")).Screen.open(process.env) : undefined;
  return (await import("./cli.ts")).runCommandLine(argv, screen);
}
