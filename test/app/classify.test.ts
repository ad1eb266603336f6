import { expect, test } from "vitest";
import { classify } from "../../src/app/agent/classify.ts";

test.each([
  [400, "prompt is too long: 215000 tokens > 200000 maximum", "overflow", 200_000],
  [
    400,
    "input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000, decrease input length",
    "overflow",
    200_000,
  ],
  [400, "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens.", "overflow", 8192],
  [
    400,
    "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
    "overflow",
    1_048_576,
  ],
  [400, "request (6052 tokens) exceeds the available context size (4096 tokens), try increasing it", "overflow", 4096],
  [400, "Your input exceeds the context window of this model.", "overflow", undefined],
  [400, "Your credit balance is too low to access the API.", "quota", undefined],
  [429, "Too many tokens per minute for this context window.", "rate_limit", undefined],
  [500, "image input is not supported - hint: you may need to provide the mmproj", "media", undefined],
  [500, "tools param requires --jinja flag", "tools", undefined],
  [529, "Overloaded", "server", undefined],
  [404, "model not found", "request", undefined],
])("HTTP %i %s", (statusCode, message, kind, limit) => {
  const error = classify(
    Object.assign(new Error("failed"), { statusCode, responseBody: JSON.stringify({ error: { message } }) }),
    false,
  );
  expect([error.kind, error.details.limit]).toEqual([kind, limit]);
});

test("a bug of ours is not taken for the provider's failure", () => {
  expect(classify(new TypeError("x is not a function"), false)).toBeUndefined();
});
