import { anySignal } from "../kit/abort.ts";
import { createTheme, THEME_NAMES } from "../theme.ts";
import type { Ui } from "./api/ui.ts";
import { warnOfClash } from "./clashes.ts";
import { whileAlive } from "./dead-host.ts";
import { providedPalettes } from "./palettes.ts";
import { withChoicesChecked } from "./question-choices.ts";
import type { Scope } from "./scope.ts";
import type { Services } from "./services.ts";
import { slipInKeys, warnOfSlip } from "./slips.ts";

/** One plugin's `ui`: its registrations go on its scope, and its dialogs and open blocks close with it. */
export function createUi(scope: Scope, services: Services): Ui {
  const { frontend, blocks, registry } = services;
  const owned = <Options extends { signal?: AbortSignal }>(options: Options) => {
    return { ...options, signal: anySignal(scope.signal, options.signal) };
  };
  return {
    get interactive() {
      return frontend().interactive;
    },
    get attended() {
      return frontend().attended;
    },
    get draft() {
      return whileAlive(scope, services.log, frontend().draft);
    },
    get theme() {
      return frontend().theme;
    },
    get themes() {
      const all = [...THEME_NAMES.map((name) => [name, name] as const), ...providedPalettes(registry)];
      return Object.fromEntries(all.map(([name, colors]) => [name, createTheme(colors, frontend().theme.depth)]));
    },
    get blocks() {
      return frontend().blocks;
    },
    get idleMs() {
      return frontend().idleMs;
    },
    print: (text, options) => blocks.print(String(text), options),
    show: (topic, data, options) => blocks.show(topic, topic.schema.parse(data), options),
    open(topic, data, options) {
      const block = blocks.open(topic, topic.schema.parse(data), options);
      const forget = scope.add("cleanup", () => block.close());
      return {
        update: (next, source) => block.update(topic.schema.parse(next), source),
        close() {
          forget();
          block.close();
        },
      };
    },
    draw: (block, options) => frontend().draw(block, options),
    loadEarlier: () => frontend().loadEarlier(),
    reprint: (block, options) => frontend().reprint(block, options),
    redraw: () => frontend().redraw(),
    title: (text) => frontend().title(text),
    copy: (text) => frontend().copy(text),
    bell: (message) => frontend().bell(message),
    query: (request, reply) => frontend().query(request, reply),
    lend: (command, args) => frontend().lend(command, args),
    ask: async (question) => frontend().ask(owned(withChoicesChecked(question))),
    confirm: (prompt, options = {}) => frontend().confirm(prompt, owned(options)),
    menu: (menu) => frontend().menu(owned(menu)),
    form: (title, schema, initial) => frontend().form(title, schema, initial),
    chip: (draw, options) => scope.add("chip", { ...options, draw }),
    widget: (draw, options) => scope.add("widget", { ...options, draw }),
    intercept: (handle) => scope.add("interceptor", handle),
    mouse: (handle) => scope.add("mouse", handle),
    complete: (completer) => scope.add("completer", completer),
    paste: (rewrite) => scope.add("paste", rewrite),
    mode: (mode) => scope.add("mode", mode),
    key(binding) {
      warnOfSlip(services, scope.id, slipInKeys(binding));
      for (const key of binding.when || binding.yields ? [] : binding.keys) {
        const rival = registry.all("key").find(({ value }) => !value.when && !value.yields && value.keys.includes(key));
        warnOfClash(services, `the key ${key}`, rival?.owner, scope.id, "Rebind one with /set keys.ACTION.");
      }
      return scope.add("key", binding);
    },
  };
}
