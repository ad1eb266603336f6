// Pure functions only: nothing here makes a request.
import { expect, test } from "vitest";
import { effectOf, nonPublicKind, parseUrl } from "../../../src/builtins/web/addresses.ts";

const KINDS = {
  loopback: ["127.0.0.1", "127.9.9.9", "0.0.0.0", "[::1]", "::", "::ffff:127.0.0.1", "localhost", "app.LOCALHOST."],
  private: ["10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "100.64.0.1", "fd00::1", "64:ff9b::a00:1"],
  "link-local": ["169.254.1.1", "fe80::1", "[::ffff:a9fe:101]"],
  reserved: ["224.0.0.1", "255.255.255.255", "192.0.2.1", "2002:7f00:1::", "[::7f00:1]", "fec0::1"],
};

test.each(Object.entries(KINDS))("%s addresses are known as such", (kind, addresses) => {
  expect(addresses.map(nonPublicKind)).toEqual(addresses.map(() => kind));
});

test("public addresses and ordinary names are not", () => {
  const hosts = ["172.32.0.1", "11.0.0.1", "2600::1", "64:ff9b::b00:1", "example.com", "localhost.example.com"];
  expect(hosts.filter(nonPublicKind)).toEqual([]);
});

test.each(["http://2130706433/", "http://0x7f.1/", "http://0177.0.0.1/", "http://127.1/", "localhost:3000/a"])(
  "%s insists on a question",
  (text) => {
    expect(effectOf(parseUrl(text)).insist).toContain("loopback");
  },
);

test("a name insists when any one of its addresses is not public", () => {
  const url = parseUrl("example.com/a");
  expect(effectOf(url, ["11.0.0.1"])).toEqual({ kind: "network", url: "https://example.com/a" });
  expect(effectOf(url, ["11.0.0.1", "10.0.0.1"]).insist).toBe(
    "example.com leads to 10.0.0.1, which is a private address.",
  );
});

test.each([
  ["file:///notes.txt", "not file:"],
  ["data:text/plain,hi", "not data:"],
  ["https://a:b@example.com", "password"],
  ["not a url", "is not a URL"],
])("%s is refused", (text, why) => {
  expect(() => parseUrl(text)).toThrow(why);
});
