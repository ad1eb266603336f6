import type { Answer } from "../../plugins/api/dialogs.ts";
import type { Draft } from "../../plugins/api/ui.ts";
import type { Frontend } from "../../plugins/services.ts";
import { createTheme } from "../../theme.ts";

type Changeable<Type> = { -readonly [Key in keyof Type]: Type[Key] };

/** A front end with nobody behind it: every request says so. Others start from this and fill in what they have. */
export function noTerminal(): Changeable<Frontend> {
  const nobody = async (): Promise<Answer<never>> => ({ status: "no_terminal" });
  return {
    interactive: false,
    attended: false,
    theme: createTheme("auto", 0),
    draft: memoryDraft(),
    blocks: [],
    idleMs: Infinity,
    draw: ({ source }) => source.split("\n"),
    async loadEarlier() {},
    reprint() {},
    redraw() {},
    title() {},
    copy() {},
    bell() {},
    query: async () => undefined,
    lend: (command) => Promise.reject(new Error(`There is no terminal to lend to ${command}.`)),
    permit: nobody,
    ask: nobody,
    confirm: nobody,
    menu: nobody,
    form: nobody,
    fullScreen: nobody,
  };
}

function memoryDraft(): Draft {
  const draft = {
    text: "",
    cursor: 0,
    set: (text: string, cursor = text.length) => void Object.assign(draft, { text, cursor }),
    insert: (text: string) =>
      draft.set(draft.text.slice(0, draft.cursor) + text + draft.text.slice(draft.cursor), draft.cursor + text.length),
  };
  return draft;
}
