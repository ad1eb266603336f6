import type { PluginHost } from "clai";

export function activate(host: PluginHost): void {
  host.commands.subcommand("serve", async (args) => (await import("./serve.ts")).serve(host, args));
  host.commands.subcommand("attach", async (args) => (await import("./attach.ts")).attach(host, args));
}
