import { expect, test, vi } from "vitest";
import { shell } from "../../support/index.js";

vi.mock("zeromq", () => {
  throw new Error("Cannot find package 'zeromq'");
});

test("without zeromq, /python says what to install, and the agent works on", async () => {
  const clai = await shell({ builtIns: ["python"], replies: ["Hello."] });
  await clai.send("/python");
  await expect.poll(() => clai.problems).toEqual([expect.stringContaining("npm install zeromq")]);
  expect(await clai.send("hello")).toMatchObject({ reply: "Hello." });
});
