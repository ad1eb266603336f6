import type { Log } from "../plugins/log.ts";
import type { App } from "./app.ts";

/** An exception or a rejection that nothing caught is reported, and ends nothing. */
export function watchStrays(app: App): void {
  process.on("uncaughtException", (error) => app.reportStray(error));
  process.on("unhandledRejection", (error) => app.reportStray(error));
}

/** Sends the console, stdout and stderr to the log, so that a plugin's prints cannot garble the screen. Returns the undo. */
export function captureOutput(log: Log): () => void {
  const restores = [process.stdout, process.stderr].map((stream) => {
    const { write } = stream;
    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
      log.write("console", "%s", Buffer.from(chunk).toString().trimEnd());
      const done = rest.at(-1);
      if (typeof done === "function") process.nextTick(done);
      return true;
    };
    return () => Object.assign(stream, { write });
  });
  return () => {
    for (const restore of restores) restore();
  };
}
