import { messageOf, type PluginHost, type Tool, topics, unlessAborted } from "clai";
import { Credentials } from "./credentials.ts";
import { SETTINGS } from "./settings.ts";

/** With more operations than this, the model finds them on demand. */
const MAX_LISTED = 12;

export function activate(host: PluginHost): void {
  const settings = host.settings(SETTINGS);
  const credentials = new Credentials(settings.credentials, host.env);
  const report = (level: "warning" | "error", message: string) => host.emit(topics.problems, { level, message });

  const load = async () => {
    const { loadApi } = await import("./tools.ts");
    const names = new Set(host.inspect().tools.map(({ tool }) => tool.name));
    const context = { host, credentials, names, timeoutMs: settings.timeout_s * 1000 };
    const tools: Tool[] = [];
    for (const given of settings.specs) {
      const spec = typeof given === "string" ? { spec: given } : given;
      try {
        const api = await loadApi(context, spec);
        if (api.problems[0]) report("warning", `Some arguments in ${spec.spec} are not described. ${api.problems[0]}`);
        tools.push(...api.tools);
      } catch (error) {
        report("error", `Cannot use ${spec.spec}. ${messageOf(error)}`);
      }
    }
    const deferred = tools.length > MAX_LISTED;
    host.add({ tools: tools.map((tool) => ({ ...tool, deferred })) });
  };

  // Descriptions load behind the prompt, and the first run waits for them.
  let loading: Promise<void> | undefined;
  const loaded = () => (loading ??= load().catch((error) => report("error", messageOf(error))));
  host.on("session_start", () => void loaded());
  host.on("before_run", ({ run }) => unlessAborted(loaded(), run.signal));

  // For every tool, since a command can print the variable too.
  host.on("after_tool_execute", ({ result }) => {
    result.content = result.content.map((part) =>
      part.type === "text" ? { ...part, text: credentials.hide(part.text) } : part,
    );
  });
  host.on("tool_execute_error", (event) => {
    event.message = credentials.hide(event.message);
  });
}
