import {
  columns,
  didYouMean,
  estimateTokens,
  firstWord,
  type Message,
  oneLine,
  type PluginHost,
  type State,
  z,
} from "clai";
import { lastRound, ROUND, type Round, toMessages } from "./rounds.ts";
import { SHIPPED } from "./shipped.ts";

const MAX_TOKENS = 3000;
const SHARE_OF_WINDOW = 0.15;

export function activate(host: PluginHost): void {
  const saved = host.state("saved", "user", z.array(ROUND).default([]));
  const seeded = host.state("seeded", "session", z.array(ROUND).default([]));

  // A session keeps the rounds that it began with, so that the start of its prompt stays cached.
  host.on("turn_start", () => {
    if (host.session.messages.length === 0) seeded.set([...saved.get(), ...SHIPPED]);
  });

  // They join each request and not the conversation, so they never name a session or show in its transcript.
  host.on("before_model_request", (event) => {
    if (event.run.kind !== "turn") return;
    const offered = new Set(event.tools.map(({ name }) => name));
    const examples: Message[] = [];
    let room = Math.min(MAX_TOKENS, (event.model.contextWindow ?? Infinity) * SHARE_OF_WINDOW);
    for (const [place, round] of seeded.get().entries()) {
      const messages = toMessages(round, place);
      const tokens = estimateTokens({ messages });
      if (tokens > room || !round.calls.every(({ name }) => offered.has(name))) continue;
      room -= tokens;
      examples.push(...messages);
    }
    event.messages = [...examples, ...event.messages];
  });

  host.commands.register({
    name: "warm",
    usage: "[save NAME | forget NAME]",
    description: "List the example rounds, save the last turn as one, or forget one",
    complete: () => ["save", ...saved.get().map(({ name }) => `forget ${name}`)],
    run: (args) => host.ui.print(command(host, saved, args)),
  });
}

function command(host: PluginHost, saved: State<Round[]>, args: string): string {
  const [action, name] = firstWord(args);
  const others = saved.get().filter((round) => round.name !== name);
  if (!action) {
    const rows = (rounds: readonly Round[], source: string) =>
      rounds.map((round) => [round.name, source, oneLine(round.prompt, 60)]);
    return columns([...rows(saved.get(), "saved"), ...rows(SHIPPED, "shipped")]).join("\n");
  }
  if (action === "save" && name) {
    const round = lastRound(name, host.session.messages);
    const tokens = estimateTokens({ messages: toMessages(round, 0) });
    if (tokens > MAX_TOKENS) throw new Error(`That turn is ${tokens} tokens long. Save one of under ${MAX_TOKENS}.`);
    saved.set([round, ...others]);
    return `Saved the last turn as ${name}. New sessions start with it.`;
  }
  if (action !== "forget" || !name) throw new Error("Write: /warm [save NAME | forget NAME]");
  const names = saved.get().map((round) => round.name);
  if (!names.includes(name)) throw new Error(`You saved no round named ${name}.${didYouMean(name, names)}`);
  saved.set(others);
  return `Forgot ${name}.`;
}
