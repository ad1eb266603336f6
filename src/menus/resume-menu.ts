import { oneLine } from "../kit/clip.ts";
import { wrap } from "../kit/wrap.ts";
import type { Menu } from "../plugins/api/dialogs.ts";
import { type Message, textOf } from "../plugins/api/messages.ts";

interface Listed {
  readonly id: string;
  readonly title: string;
  readonly name: string | null;
  readonly folder: string;
  readonly updated: number;
}

export interface SessionSource {
  readonly allFolders: boolean;
  list(words: string, allFolders: boolean): readonly Listed[];
  lastMessages(id: string): readonly Message[];
  delete(id: string): void;
}

export function resumeMenu(source: SessionSource, now = Date.now()): Menu<string> {
  let { allFolders } = source;
  return {
    title: "Sessions",
    searches: true,
    empty: "No session fits. /resume --all-folders looks in every folder.",
    items: (words) =>
      source.list(words, allFolders).map(({ id, title, name, folder, updated }) => ({
        label: oneLine(name ?? title, 60),
        detail: age(now - updated),
        value: id,
        preview: ({ theme, width }) => {
          const said = source.lastMessages(id).flatMap((message) => {
            const text =
              message.role === "tool" || (message.role === "user" && message.kind === "note")
                ? ""
                : oneLine(textOf(message.content), 300);
            return text ? [message.role === "user" ? `${theme.accent("▌")} ${text}` : text] : [];
          });
          return wrap([theme.muted(`${id}  ${folder}`), ...said.slice(-6)].join("\n\n"), width);
        },
      })),
    actions: [
      {
        key: "tab",
        label: "all folders",
        run(_id, menu) {
          allFolders = !allFolders;
          menu.say(allFolders ? "Sessions of every folder." : "Sessions of this folder.");
        },
      },
      {
        key: "ctrl+d",
        label: "delete",
        async run(id, menu) {
          if ((await menu.input("Delete this session for good? (y/n)")) === "y") source.delete(id);
        },
      },
    ],
  };
}

function age(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return minutes < 1 ? "just now" : `${minutes}m ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`;
}
