import { z } from "clai";
import { messageBody } from "./bodies.ts";

const id = z.int().min(0).describe("The message's position in the conversation");
const role = z.enum(["agent", "user"]);
const time = z.string().meta({ format: "date-time" });
const status = z.enum(["running", "stable"]).describe("stable: the program waits for a message. running: it does not");
const agentType = z.string().describe("The kind of program, as --type names it");

/** The names are agentapi's, so that generated clients come out the same. */
const SCHEMAS = {
  StatusResponseBody: z.object({ status, agent_type: agentType, transport: z.enum(["pty"]) }),
  MessagesResponseBody: z.object({ messages: z.array(z.object({ id, content: z.string(), role, time })) }),
  MessageRequestBody: messageBody,
  MessageResponseBody: z.object({ ok: z.boolean() }),
  UploadResponseBody: z.object({ ok: z.boolean(), filePath: z.string().describe("Where the program finds the file") }),
  MessageUpdateBody: z.object({ id, role, message: z.string().describe("The whole text so far"), time }),
  StatusChangeBody: z.object({ status, agent_type: agentType }),
  ErrorBody: z.object({ message: z.string(), level: z.enum(["warning", "error"]), time }),
  ErrorModel: z.object({
    title: z.string(),
    status: z.int().min(400),
    detail: z.string(),
    errors: z.array(z.object({ message: z.string(), location: z.string().optional() })),
  }),
};

const ref = (name: keyof typeof SCHEMAS) => ({ $ref: `#/components/schemas/${name}` });
const content = (schema: object, type = "application/json") => ({ content: { [type]: { schema } } });
const responses = (success: object) => ({
  200: { description: "Done", ...success },
  default: { description: "Refused", ...content(ref("ErrorModel"), "application/problem+json") },
});
const event = (name: string, data: keyof typeof SCHEMAS) => ({
  type: "object",
  required: ["event", "data"],
  properties: { event: { type: "string", enum: [name] }, data: ref(data) },
});

function paths(): object {
  const file = { type: "object", required: ["file"], properties: { file: { type: "string", format: "binary" } } };
  const events = [
    event("message_update", "MessageUpdateBody"),
    event("status_change", "StatusChangeBody"),
    event("agent_error", "ErrorBody"),
  ];
  return {
    "/status": {
      get: {
        operationId: "get-status",
        summary: "Find out whether the program waits for a message",
        responses: responses(content(ref("StatusResponseBody"))),
      },
    },
    "/messages": {
      get: {
        operationId: "get-messages",
        summary: "Read the conversation, oldest message first",
        responses: responses(content(ref("MessagesResponseBody"))),
      },
    },
    "/message": {
      post: {
        operationId: "post-message",
        summary: "Type a message or keys into the program",
        description:
          "A user message is answered once the program has begun on it: with 409 unless the status is stable, 400 if it is empty, and 504 if the program does not react. Raw keys are taken at any time.",
        requestBody: { required: true, ...content(ref("MessageRequestBody")) },
        responses: responses(content(ref("MessageResponseBody"))),
      },
    },
    "/upload": {
      post: {
        operationId: "post-upload",
        summary: "Put a file of up to 10 MB where the program can read it",
        requestBody: { required: true, ...content(file, "multipart/form-data") },
        responses: responses(content(ref("UploadResponseBody"))),
      },
    },
    "/events": {
      get: {
        operationId: "subscribeEvents",
        summary: "Follow the conversation as server-sent events",
        description:
          "The stream opens with every message, the status and recent errors. Changes follow, and it does not end.",
        responses: responses(content({ type: "array", items: { oneOf: events } }, "text/event-stream")),
      },
    },
  };
}

export function describeApi(needsToken: boolean): object {
  const schemas = Object.entries(SCHEMAS).map(([name, schema]) => [
    name,
    z.toJSONSchema(schema, { target: "openapi-3.0" }),
  ]);
  return {
    openapi: "3.0.3",
    info: {
      title: "clai serve",
      version: "1",
      description: "A terminal program as a conversation. agentapi's clients can use it.",
    },
    paths: paths(),
    components: {
      schemas: Object.fromEntries(schemas),
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
    },
    security: needsToken ? [{ token: [] }] : [],
  };
}
