import { expect, test } from "vitest";
import { toPrompt } from "../../src/app/agent/prompt.ts";
import { Repairer } from "../../src/app/agent/repair.ts";
import { callOptions } from "../../src/app/models/call-options.ts";
import { PROTOCOLS } from "../../src/app/models/protocols.ts";
import { modelServer, random } from "../support/index.js";
import { signatureOf } from "../support/wire/rules.js";

const repair = (history, target) => new Repairer().repair(history, target);
function anyHistory(rng) {
  const text = () => ({ type: "text", text: rng.pick(["", " \n", "hello", "cut \ud83d", "\ude00 rest"]) });
  const picture = () => ({ type: "file", mediaType: rng.pick(["image/png", "audio/wav", "text/odd"]), data: "AAAA" });
  const id = () => rng.pick(["a", "b", "", "call_1", "functions.x:0"]);
  const signed = {
    anthropic: { signature: signatureOf("hm") },
    openai: { itemId: "rs_1", reasoningEncryptedContent: signatureOf("hm") },
  };
  const reasoning = () => ({ type: "reasoning", text: "hm", provider: rng.pick([undefined, signed]) });
  const toolCall = () => ({
    type: "tool-call",
    callId: id(),
    name: rng.pick(["ok", "bad name!", ""]),
    input: rng.pick([{}, null, "cut", [], { "k\ud83d": ["v\ud83d"] }]),
  });
  const parts = (...makers) => rng.many(3, () => rng.pick(makers)());
  return rng.many(10, (index) => ({
    id: index + 1,
    ...rng.pick([
      () => ({ role: "user", kind: "prompt", content: parts(text, picture) }),
      () => ({
        role: "assistant",
        model: rng.pick(["me", "other"]),
        content: [...rng.many(1, reasoning), ...parts(text, toolCall, toolCall, picture)],
      }),
      () => ({ role: "tool", callId: id(), name: "ok", isError: rng.chance(0.3), content: parts(text, picture) }),
    ])(),
  }));
}

test.each(Object.keys(PROTOCOLS))("any history passes the strict %s server after repair", async (protocol) => {
  const [rng, server] = [random(3), await modelServer(() => "ok")];
  const model = await PROTOCOLS[protocol].connect({ baseURL: server.url, apiKey: "none", headers: {}, fetch }, "gpt-5");
  for (let round = 0; round < 100; round++) {
    const history = anyHistory(rng);
    const messages = await repair(history, { model: { id: "me", inputs: ["image"] }, protocol });
    const sending = model.doStream({
      prompt: toPrompt("system", messages, protocol),
      ...callOptions(protocol, { name: "gpt-5", adjustments: new Set() }),
    });
    await sending.then(
      ({ stream }) => stream.pipeTo(new WritableStream()),
      (error) => expect.fail(`${error.message}\n${JSON.stringify(history)}`),
    );
  }
  expect(server.requests).toHaveLength(100);
});

test("a repairer that has seen other forms of a history gives what a new one does", async () => {
  const rng = random(8);
  for (let round = 0; round < 300; round++) {
    const whole = anyHistory(rng);
    const repairer = new Repairer();
    for (let step = 0; step < 6; step++) {
      const history = whole.filter(() => rng.chance(0.85));
      const target = {
        model: { id: "me", inputs: ["image"] },
        protocol: step < 4 ? "openai" : "anthropic",
        fileBudget: 8,
      };
      expect(await repairer.repair(history, target)).toEqual(await repair(history, target));
    }
  }
});

test("a sound history is left as it is", async () => {
  const text = (value) => [{ type: "text", text: value }];
  const history = [
    { role: "user", kind: "prompt", content: text("go") },
    { role: "assistant", model: "me", content: [{ type: "tool-call", callId: "a", name: "t", input: { n: 1 } }] },
    { role: "tool", callId: "a", name: "t", isError: false, content: text("done") },
  ];
  expect(await repair(history, { model: { id: "me", inputs: [] }, protocol: "anthropic" })).toEqual(history);
});
