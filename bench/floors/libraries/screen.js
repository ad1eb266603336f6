import { Editor } from "@mariozechner/pi-tui/dist/components/editor.js";

const FRAME_MS = 16;

/** Draws keys at once, and text at the next frame. Nothing is ever erased. */
export async function converse(url) {
  const editor = new Editor({ requestRender() {}, terminal: process.stdout }, { borderColor: String });
  const draw = (text) => process.stdout.write(`${text}${editor.render(process.stdout.columns)[1].trimEnd()}\r`);
  process.stdin.setRawMode(true).setEncoding("utf8");
  process.stdin.on("data", (keys) => {
    for (const key of keys) editor.handleInput(key);
    draw("");
  });
  draw("\x1b[?2004h");
  const agent = new Promise(setImmediate).then(async () => {
    const [{ Agent }, { Markdown }] = await Promise.all([import("./agent.js"), import("./markdown.js")]);
    const markdown = new Markdown();
    let isDue = false;
    const paint = () => {
      isDue = false;
      draw(markdown.frame());
    };
    return new Agent(url, (text) => {
      markdown.add(text);
      if (!isDue) setTimeout(paint, FRAME_MS);
      isDue = true;
    });
  });
  editor.onSubmit = async (text) => text && (await agent).turn(text);
  return new Promise((resolve) => process.on("SIGTERM", () => resolve(0)));
}
