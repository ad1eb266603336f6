import type { HttpBindings } from "@hono/node-server";
import { messageOf } from "clai";
import { SendError, type Tracker } from "clai/screentracker";
import { type Context, Hono } from "hono";
import { type Access, guards } from "./access.ts";
import { readFile, readMessage } from "./bodies.ts";
import { conversationFeed, eventStream, type Feed, publicStatus, screenFeed } from "./events.ts";
import { describeApi } from "./openapi.ts";
import { Refusal } from "./problem.ts";
import type { Uploads } from "./uploads.ts";

const SEND_STATUS = { empty: 400, busy: 409, closed: 503, unresponsive: 504 } as const;

type Env = { Bindings: HttpBindings };

interface Served {
  readonly tracker: Tracker;
  readonly agentType: string;
  readonly access: Access;
  readonly uploads: Uploads;
  /** Ends the event streams. */
  readonly closing: AbortSignal;
}

export function routes({ tracker, agentType, access, uploads, closing }: Served): Hono<Env> {
  const stream = (feed: Feed) => (context: Context<Env>) =>
    eventStream(feed, closing, () => context.env.outgoing.destroy());
  const app = new Hono<Env>();
  app.use(...guards(access));

  app.get("/status", (context) =>
    context.json({ status: publicStatus(tracker.status), agent_type: agentType, transport: "pty" }),
  );
  app.get("/messages", (context) =>
    context.json({
      messages: tracker.messages.map(({ id, message, role, time }) => ({ id, content: message, role, time })),
    }),
  );
  app.post("/message", async (context) => {
    const { content, type } = await readMessage(context.env.incoming);
    if (type === "raw") tracker.sendRaw(content);
    else await tracker.send(content);
    return context.json({ ok: true });
  });
  app.post("/upload", async (context) =>
    context.json({ ok: true, filePath: await uploads.add(await readFile(context.env.incoming)) }),
  );
  app.get("/events", stream(conversationFeed(tracker, agentType)));
  app.get("/internal/screen", stream(screenFeed(tracker)));
  app.get("/openapi.json", (context) => context.json(describeApi(access.token !== undefined)));

  app.notFound(({ req }) => {
    const other = app.routes.find(({ path }) => path === req.path);
    const refusal = other
      ? new Refusal(405, `${req.path} takes ${other.method}.`)
      : new Refusal(404, `There is no route ${req.path}. /openapi.json lists them.`);
    return refusal.response();
  });
  app.onError((error) => refusalFor(error).response());
  return app;
}

function refusalFor(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof SendError)
    return new Refusal(SEND_STATUS[error.reason], `failed to send message: ${error.message}`);
  return new Refusal(500, messageOf(error));
}
