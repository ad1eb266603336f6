import type { IncomingMessage } from "node:http";
import { messageOf, z } from "clai";
import { Refusal } from "./problem.ts";

const MAX_MESSAGE_BYTES = 2 ** 20;
const MAX_FILE_BYTES = 10 * 2 ** 20;
/** Room for the boundaries and headers round a file of the greatest size. */
const FORM_OVERHEAD_BYTES = 2 ** 16;

export const messageBody = z.strictObject({
  $schema: z.string().optional(),
  content: z.string().describe("The text, or for raw the keys"),
  type: z
    .enum(["user", "raw"])
    .describe("user: a message, typed and entered, that joins the conversation. raw: keys, written as they are"),
});

export async function readMessage(request: IncomingMessage): Promise<z.output<typeof messageBody>> {
  const tooLarge = new Refusal(413, "request body exceeds 1MB limit; upload the text as a file and name its path");
  const bytes = await readBody(request, MAX_MESSAGE_BYTES, tooLarge);
  let json: unknown;
  try {
    json = JSON.parse(bytes.toString());
  } catch (error) {
    throw new Refusal(400, `the body is not JSON: ${messageOf(error)}`);
  }
  const { data, error } = messageBody.safeParse(json);
  if (!error) return data;
  const errors = error.issues.map(({ message, path }) => ({ message, location: ["body", ...path].join(".") }));
  throw new Refusal(422, "validation failed", errors);
}

export async function readFile(request: IncomingMessage): Promise<File> {
  const tooLarge = new Refusal(400, "file size exceeds 10MB limit");
  const bytes = await readBody(request, MAX_FILE_BYTES + FORM_OVERHEAD_BYTES, tooLarge);
  const form = await new Response(bytes, { headers: { "Content-Type": request.headers["content-type"] ?? "" } })
    .formData()
    .catch(() => {
      throw new Refusal(400, "the body is not valid multipart/form-data");
    });
  const file = form.get("file");
  if (file === null || typeof file === "string")
    throw new Refusal(422, "validation failed", [
      { message: "a file is required in the field file", location: "file" },
    ]);
  if (file.size > MAX_FILE_BYTES) throw tooLarge;
  return file;
}

/** Refuses as soon as the size is known to be too great, without waiting for the rest. */
async function readBody(request: IncomingMessage, limit: number, tooLarge: Refusal): Promise<Buffer<ArrayBuffer>> {
  if (Number(request.headers["content-length"]) > limit) throw tooLarge;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > limit) throw tooLarge;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
