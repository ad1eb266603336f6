import { UsageError } from "../../kit/errors.ts";
import { resumeMenu } from "../../menus/resume-menu.ts";
import type { App } from "../app.ts";
import { isHeldElsewhere } from "../store/conversation.ts";
import { parseMessage } from "../store/stored-message.ts";

const LISTED = 200;
const PREVIEWED = 30;

export async function pickSession(app: App, allFolders: boolean): Promise<string | undefined> {
  const { sessions, roots } = app.core;
  const menu = resumeMenu({
    allFolders,
    list: (words, everywhere) => sessions.list({ folder: everywhere ? undefined : roots.cwd, words, limit: LISTED }),
    lastMessages: (id) => sessions.lastMessages(id, PREVIEWED).flatMap(({ json }) => parseMessage(json) ?? []),
    delete(id) {
      if (id === app.conversation.id || isHeldElsewhere(sessions.get(id)))
        throw new Error("That session is open, so it is kept.");
      sessions.delete(id);
    },
  });
  const answer = await app.frontend.menu(menu);
  if (answer.status === "no_terminal")
    throw new UsageError("The session picker needs a terminal. Use --resume ID, or --resume latest.");
  return answer.status === "answered" ? answer.value : undefined;
}
