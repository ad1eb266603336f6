import { readFileSync, rmdirSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { codeOf, type Theme } from "clai";
import { draw } from "./draw.ts";
import { type Snapshot, snapshotFile, socketFile } from "./snapshot.ts";

const TICK_MS = 1000;

/** Draws `now.json` on this terminal until clai ends or the user presses `q`. */
export async function view(folder: string, theme: Theme): Promise<number> {
  const { stdin, stdout } = process;
  const clai = connect(socketFile(folder));
  let tick: NodeJS.Timeout | undefined;
  const paint = () => {
    clearTimeout(tick);
    const snapshot = read(folder);
    if (!snapshot) return;
    const rows = draw(snapshot, theme, stdout.columns, stdout.rows, Date.now());
    stdout.write(
      `\x1b[?25l\x1b[H${rows.map((row) => `\x1b[K${row}`).join("\r\n")}${rows.length < stdout.rows ? "\r\n\x1b[J" : ""}`,
    );
    if (snapshot.calls.length > 0) tick = setTimeout(paint, TICK_MS);
  };
  const quit = () => void (clai.writable && clai.end("q"));

  clai
    .on("connect", paint)
    .on("data", paint)
    .on("error", () => {});
  stdout.on("resize", paint).on("error", quit);
  if (stdin.isTTY) stdin.setRawMode(true);
  stdin
    .on("data", (keys) => (keys.includes("q") || keys.includes("\x03")) && quit())
    .on("end", quit)
    .on("error", quit);
  process.on("SIGHUP", quit);
  await new Promise((resolve) => clai.on("close", resolve));
  clearTimeout(tick);
  // A clai that was killed could not do this.
  if (clai.bytesWritten === 0 && read(folder)) removeFiles(folder);
  return 0;
}

function read(folder: string): Snapshot | undefined {
  try {
    return JSON.parse(readFileSync(snapshotFile(folder), "utf8"));
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
  }
}

function removeFiles(folder: string): void {
  try {
    for (const file of [snapshotFile(folder), socketFile(folder)]) rmSync(file, { force: true });
    rmdirSync(folder);
  } catch {
    // clai got there first.
  }
}
