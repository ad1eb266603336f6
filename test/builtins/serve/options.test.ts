import { expect, test } from "vitest";
import { parseOptions } from "../../../src/builtins/serve/options.ts";

const parse = (line: string, env = {}) => parseOptions(line.split(" "), env);

test("the environment stands in for a flag that is not given", () => {
  const env = {
    AGENTAPI_PORT: "1",
    AGENTAPI_TERM_WIDTH: "90",
    AGENTAPI_ALLOWED_HOSTS: "a.test B.test",
    AGENTAPI_SAVE_STATE: "false",
  };
  expect(parse("-p 2 -s s.json -o https://x.test:8443/app,http://y.test -- /bin/q chat --port 9", env)).toMatchObject({
    ...{ port: 2, columns: 90, hosts: ["a.test", "b.test"], origins: ["https://x.test:8443", "http://y.test"] },
    ...{
      loadFrom: "s.json",
      saveTo: undefined,
      agent: { type: "amazonq" },
      program: ["/bin/q", "chat", "--port", "9"],
    },
  });
});

test.each([
  ["--no-token --host 0.0.0.0 -- x", "--no-token would let anyone"],
  ["-t nope -- x", "The types are"],
  ["-W 9 -- x", "--term-width takes a whole number from 10"],
  ["-a localhost:80 -- x", "no scheme or port"],
  ["-o nowhere -- x", "is not an origin"],
  ["--ready ( -- x", "--ready: Invalid regular expression"],
  ["--load-state -- x", "--load-state needs --state-file"],
  ["--experimental-acp -- x", "no ACP transport"],
  ["--prot 1 -- x", "clai serve --help"],
  ["--", "Name the program"],
])("%s is a usage error", (line, words) => {
  expect(() => parse(line)).toThrow(
    expect.objectContaining({ name: "UsageError", message: expect.stringContaining(words) }),
  );
});
