import { z } from "zod";
import { RARELY } from "../kit/parse-rarely.ts";
import type { PluginHost } from "./api/host.ts";
import { type Topic, topic } from "./api/topics.ts";
import type { Scope } from "./scope.ts";
import type { Services } from "./services.ts";

const NO_DATA = z.undefined();

/** `provide` and `provided`, bound to one plugin's scope. */
export function createProvisions(
  scope: Scope,
  { registry, dispatcher }: Pick<Services, "registry" | "dispatcher">,
): Pick<PluginHost, "provide" | "provided"> {
  return {
    provide(source, data) {
      const remove = scope.add("provision", { topic: source.name, data: source.schema.parse(data, RARELY) });
      const forget = scope.add("cleanup", () => withdraw());
      const withdraw = () => {
        remove();
        forget();
        dispatcher.emit(changesOf(source), undefined);
      };
      dispatcher.emit(changesOf(source), undefined);
      return withdraw;
    },
    provided<Data>(source: Topic<Data>, onChange?: () => void) {
      if (onChange) scope.add("listener", { topic: changesOf(source).name, handler: () => onChange() });
      return registry
        .all("provision")
        .filter(({ value }) => value.topic === source.name)
        .map(({ owner, value }) => ({ owner, data: value.data as Data }));
    },
  };
}

function changesOf({ name }: Topic<unknown>): Topic<undefined> {
  return topic(`provided ${name}`, NO_DATA);
}
