import { messageOf } from "../../kit/errors.ts";
import { fitPicture } from "../../kit/media.ts";
import type { ContentPart } from "../../plugins/api/messages.ts";
import { topics } from "../../plugins/api/topics.ts";
import type { Dispatcher } from "../../plugins/dispatch.ts";

/** Lets parts into the conversation: pictures are fitted to providers' limits, and each file is announced. */
export async function admit(parts: readonly ContentPart[], dispatcher: Dispatcher): Promise<ContentPart[]> {
  const admitted: ContentPart[] = [];
  for (const part of parts) {
    try {
      const isPicture = part.type === "file" && part.mediaType.startsWith("image/");
      const fitted = isPicture ? await fitPicture(Buffer.from(part.data, "base64"), part.path) : part;
      if (fitted.type === "file") dispatcher.emit(topics.media, fitted);
      admitted.push(fitted);
    } catch (error) {
      dispatcher.problem("warning", messageOf(error));
      admitted.push({ type: "text", text: `[A picture is left out. ${messageOf(error)}]` });
    }
  }
  return admitted;
}
