import { randomUUID } from "node:crypto";
import { type PluginHost, textOf, z } from "clai";
import { CallGuard } from "./calls.ts";
import { Redactor } from "./redactor.ts";
import { RequestCleaner } from "./requests.ts";

export function activate(host: PluginHost): void {
  const { mode, names } = host.settings(
    z.object({
      mode: z.enum(["redact", "refuse", "off"]).default("redact").describe("Use placeholders, or refuse the content"),
      names: z.boolean().default(false).describe("Also names that follow a title, such as Dr"),
    }),
  );
  if (mode === "off") return;
  const stored = host.state("salt", "user", z.string().optional());
  const salt = stored.get() ?? randomUUID();
  if (!stored.get()) stored.set(salt);
  const redactor = new Redactor(salt, { names, env: host.env });
  const requests = new RequestCleaner(host, redactor, mode === "refuse");
  const calls = new CallGuard(host, redactor);

  host.add({
    instructions:
      "Words such as REDACTED_EMAIL_… stand for values that are hidden from you. Copy them exactly: file tools put the real value back. Commands and network calls cannot use them.",
  });
  host.ui.chip((theme) => theme.muted(`pii ${mode}`));
  host.on("before_model_request", (event) => requests.clean(event));
  host.on("after_tool_validate", (event) => calls.restore(event));
  host.on("before_tool_execute", (event) => calls.check(event));
  host.on("turn_start", (event) => {
    const holds = mode === "refuse" && redactor.describe(`${event.text}\n${textOf(event.attachments)}`);
    if (holds) event.cancel(`Not sent, since it holds ${holds}. Take that out, or /set redact.mode redact.`);
  });
}
