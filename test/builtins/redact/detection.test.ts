import { expect, test } from "vitest";
import { Redactor } from "../../../src/builtins/redact/redactor.ts";
import { random } from "../../support/index.js";
import { email, keyLines, pem, SAMPLES } from "./samples.ts";

const redactor = ({ names = false, env = {}, salt = "salt" } = {}) => new Redactor(salt, { names, env });
const masked = (text: string) => text.replace(/REDACTED_[A-Z]+_[0-9a-f]{10}/g, "█");

test.each(SAMPLES.map((sample, at) => [at, ...sample] as const))(
  "sample %i is hidden, and only its value",
  (_at, before, value, after) => {
    expect(masked(redactor().redact(before + value + after))).toBe(`${before}█${after}`);
  },
);

test.each([
  "const token = await getToken(user1); apiKey: process.env.API_KEY_2, password: string",
  "API_KEY=$OTHER_KEY max_tokens = 100000000 secret: settings.secret2",
  "git@github.com:a/b.git icon@2x.png zod@4.6.7 @scope/name",
  "2026-12-25 13:14:02 1766668442000 192.168.100.200 v10.200.3000 +3.14159265 +2026-12-25",
  "4111 1111 1111 1112 550e8400-e29b-41d4-a716-446655440000 6628d9f0a1b2c3d4e5f60718293a4b5c6d7e8f90",
  "Dr. Lovelace",
])("ordinary text is left alone: %s", (text) => {
  expect(redactor().redact(text)).toBe(text);
});

test("a private key is hidden when numbered, escaped or cut at either end", () => {
  const lines = pem.split("\n");
  const numbered = lines.map((line, at) => `${at + 1}|${line}`).join("\n");
  expect(masked(redactor().redact(numbered))).toContain("\n2|█\n3|█\n4|█\n5|-----END");
  for (const text of [pem, JSON.stringify({ pem }), lines.slice(0, 3).join("\n"), lines.slice(2).join("\r\n")]) {
    const clean = redactor().redact(text);
    for (const line of keyLines) expect(clean).not.toContain(line.slice(1, 11));
  }
});

test("names need the setting and a title, and are then known without it", () => {
  const text = "Ask Dr. Ada Lovelace or Mr Li. Ada Lovelace knows Linux.";
  expect(masked(redactor({ names: true }).redact(text))).toBe("Ask Dr. █ or Mr █. █ knows Linux.");
});

test("a secret is known away from its name, but a common word is not", () => {
  const known = redactor({ env: { SERVICE_TOKEN: "plum-42-tree" } });
  known.redact("A_PASSWORD=postgres\nB_PASSWORD=hunter2222");
  expect(masked(known.redact("plum-42-tree postgres hunter2222"))).toBe("█ postgres █");
});

test("a placeholder depends on the value and the user's salt alone", () => {
  expect(redactor().redact(`a@b.example ${email}`)).toContain(redactor().redact(email));
  expect(redactor({ salt: "other" }).redact(email)).not.toBe(redactor().redact(email));
});

test("any mix of values is hidden, restored exactly, and not hidden twice", () => {
  const { many, pick } = random(3);
  for (let round = 0; round < 100; round++) {
    const samples: string[][] = many(6, () => pick([...SAMPLES, ["", pem, ""]]));
    const text = samples.map((sample) => sample.join("")).join(pick(["\n", "\r\n", " ; "]));
    const fresh = redactor();
    const clean = fresh.redact(text);
    for (const [, value] of samples) expect(clean).not.toContain(value);
    expect(fresh.restore(clean)).toBe(text);
    expect(fresh.redact(clean)).toBe(clean);
  }
});
