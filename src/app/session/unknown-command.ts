import { didYouMean } from "../../kit/nearest.ts";
import type { Offer } from "../../plugins/api/system.ts";
import type { Registry } from "../../plugins/registry.ts";

/** The error for a line that starts as a command does. `word` has its slash. */
export function whyNoCommand(word: string, args: string, registry: Registry, untrusted: readonly Offer[]): string {
  const offer = untrusted.find(({ detail }) => detail.split(/[\s,]+/).includes(word));
  if (offer) return `There is no command ${word} until you approve ${offer.name} with /trust.`;
  if (word === "/doctor") return "There is no command /doctor. Run clai --doctor in your shell.";
  const commands = registry.all("command").map(({ value }) => value);
  const sought = commands.find(({ soughtAs }) => soughtAs?.includes(word.slice(1)));
  if (sought) return `There is no command ${word}. Try /${sought.name}: ${sought.description}.`;
  const guess = didYouMean(
    word,
    commands.map(({ name }) => `/${name}`),
  );
  const asPrompt = args ? " To send such a line as a prompt, start it with a space." : "";
  return `There is no command ${word}.${guess} /help lists them.${asPrompt}`;
}
