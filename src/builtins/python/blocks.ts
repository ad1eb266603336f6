import {
  type OpenBlock,
  type PluginHost,
  plainText,
  plural,
  type Renderer,
  styledText,
  type TopicData,
  topic,
  topics,
  z,
} from "clai";
import { type Output, Printed, pictureOf, textOfOutput } from "./outputs.ts";

const LIVE_LINES = 12;
const FOLDED_LINES = 60;

const printedText = topic("python.printed", z.object({ text: z.string(), live: z.boolean() }));
type PrintedText = TopicData<typeof printedText>;

const drawPrinted: Renderer<PrintedText> = ({ text, live }, { expanded, theme }) => {
  const lines = styledText(live ? text.slice(-4000) : text)
    .trimEnd()
    .split("\n");
  if (live) return lines.slice(-LIVE_LINES);
  if (expanded || lines.length <= FOLDED_LINES) return lines;
  const gap = theme.muted(`… ${plural(lines.length - FOLDED_LINES, "more line")}`);
  return [...lines.slice(0, FOLDED_LINES / 2), gap, ...lines.slice(-FOLDED_LINES / 2)];
};

/** Shows outputs as they come. Printed text is one live block until something else follows it. */
export class Blocks {
  private stream: { printed: Printed; block: OpenBlock<PrintedText> } | undefined;

  constructor(private readonly host: PluginHost) {
    host.render(printedText, drawPrinted);
  }

  show(output: Output): void {
    const text = textOfOutput(output);
    if (output.output_type !== "stream") this.close();
    if (output.output_type === "error")
      return this.host.ui.print(plainText(text).replace(/^-{20,}\n/, ""), { kind: "error" });
    if (text) {
      this.stream ??= {
        printed: new Printed(),
        block: this.host.ui.open(printedText, { text: "", live: true }, { kind: "tool", source: "" }),
      };
      this.stream.printed.add(text);
      this.stream.block.update({ text: this.stream.printed.text, live: true });
    }
    if (output.output_type !== "stream") this.close();
    const picture = pictureOf(output);
    if (picture) this.host.emit(topics.media, picture);
  }

  close(): void {
    if (!this.stream) return;
    const { printed, block } = this.stream;
    this.stream = undefined;
    block.update({ text: printed.text, live: false }, plainText(printed.text).trimEnd());
    block.close();
  }
}
