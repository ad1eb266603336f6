import { firstWord, type Menu, type PluginHost, UsageError, wrap } from "clai";
import type { Notes } from "./notes.ts";

const NONE = "This project has no notes. #note TEXT keeps one.";

export async function memoryCommand({ ui }: PluginHost, notes: Notes, args: string): Promise<void> {
  const [action, number] = firstWord(args);
  if (action === "forget") {
    const note = notes.all[Number(number) - 1];
    if (note === undefined) throw new UsageError("Give the number of a note. /memory list shows them.");
    notes.forget(note);
    return ui.print(`Forgot: ${note}`);
  }
  if (action && action !== "list") throw new UsageError("Use /memory, /memory list or /memory forget N.");
  if (action || !ui.interactive || notes.all.length === 0)
    return ui.print(notes.all.map((note, index) => `${index + 1}. ${note}`).join("\n") || NONE);
  await ui.menu(notesMenu(notes, (note) => ui.print(`Forgot: ${note}`)));
}

/** `forgot` leaves the text on screen, so that a slip of the finger loses nothing. */
function notesMenu(notes: Notes, forgot: (note: string) => void): Menu<string> {
  return {
    title: "Notes for this project",
    empty: NONE,
    items: () => notes.all.map((note) => ({ label: note, value: note, preview: ({ width }) => wrap(note, width) })),
    actions: [
      {
        key: "enter",
        label: "edit",
        async run(note, menu) {
          const text = await menu.input("Note", note);
          if (text !== undefined) notes.replace(note, text);
        },
      },
      {
        key: "a",
        label: "add",
        async run(_, menu) {
          const text = await menu.input("New note");
          if (text) notes.add(text);
        },
      },
      {
        key: "d",
        label: "delete",
        run(note) {
          notes.forget(note);
          forgot(note);
        },
      },
    ],
  };
}
