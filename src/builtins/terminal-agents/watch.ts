import { type Key, oneLine, type PluginHost } from "clai";
import type { Program } from "./programs.ts";

const LEAVE = "ctrl+q";

const SEQUENCES: Readonly<Record<string, string>> = {
  ...{ enter: "\r", "shift+enter": "\n", tab: "\t", "shift+tab": "\x1b[Z", backspace: "\x7f", escape: "\x1b" },
  ...{ up: "\x1b[A", down: "\x1b[B", right: "\x1b[C", left: "\x1b[D" },
  ...{ home: "\x1b[H", end: "\x1b[F", delete: "\x1b[3~" },
};

/** Fills the screen with a program's, and passes keys on to it. */
export async function watch(host: PluginHost, id: string, program: Program): Promise<void> {
  const { tracker, terminal } = program;
  let stopListening = () => {};
  let [scrolledUp, page] = [0, 1];
  await host.fullScreen((control) => {
    stopListening = tracker.subscribe(() => control.redraw());
    return {
      draw({ theme }, height) {
        const lines = tracker.screen.replace(/\n{4,}/g, "\n\n").split("\n");
        page = Math.max(height - 1, 1);
        scrolledUp = Math.max(Math.min(scrolledUp, lines.length - page), 0);
        const shown = lines.slice(0, lines.length - scrolledUp).slice(-page);
        const bar = `${LEAVE} leaves · pageup scrolls · ${program.state} · ${id} ${oneLine(program.command)}`;
        return [...shown, ...Array<string>(page - shown.length).fill(""), theme.muted(bar)];
      },
      key(key) {
        if (key.name === "pageup" || key.name === "pagedown") scrolledUp += key.name === "pageup" ? page : -page;
        else if (key.name === LEAVE || program.exitCode !== undefined) control.close();
        else {
          scrolledUp = 0;
          const bracketed = key.name === "paste" && terminal.readDetail().acceptsPaste;
          tracker.sendRaw(bracketed ? `\x1b[200~${key.text}\x1b[201~` : bytesOf(key));
        }
      },
    };
  });
  stopListening();
}

function bytesOf({ name, text }: Key): string {
  if (text !== undefined) return text;
  if (/^ctrl\+[a-z\\\]_]$/.test(name)) return String.fromCharCode(name.charCodeAt(5) & 0x1f);
  if (!name.startsWith("alt+")) return SEQUENCES[name] ?? "";
  const base = name.slice(4);
  const bytes = base.length === 1 ? base : bytesOf({ name: base });
  return bytes && `\x1b${bytes}`;
}
