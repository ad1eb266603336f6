// agentapi's own captures and expected results. CLAI_SCREEN_FIXTURES names their folder.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { agentOfType, diffScreens, formatMessage, loadState, removeEcho, showsInputBox } from "clai/screentracker";
import { describe, expect, test } from "vitest";

const root = process.env.CLAI_SCREEN_FIXTURES ?? "";
const read = (...path: string[]) => readFileSync(join(root, ...path), "utf8");
const below = (folder: string, depth: number): string[] =>
  depth === 0
    ? [folder]
    : root
      ? readdirSync(join(root, folder)).flatMap((name) => below(`${folder}/${name}`, depth - 1))
      : [];
const agentIn = (path: string) => agentOfType(path.split("/")[1] ?? "");

describe.skipIf(!root)("agentapi's fixtures", () => {
  const formats = below("format", 2);
  const reports = formats.filter((path) => existsSync(join(root, path, "expected_tool_calls.txt")));
  const [echoes, screens, diffs] = [below("remove-user-input", 1), below("initialization", 3), below("diff", 1)];
  const format = (path: string) => formatMessage(agentIn(path), read(path, "msg.txt"), read(path, "user.txt"));

  test("all 80 checks are there", () => {
    expect([formats, reports, echoes, screens, diffs].flat()).toHaveLength(80);
  });

  test.each(formats)("%s", (path) => expect(format(path).text).toBe(read(path, "expected.txt")));

  test.each(reports)("the task reports of %s", (path) => {
    expect(format(path).reports.join("\n---\n")).toBe(read(path, "expected_tool_calls.txt"));
  });

  test.each(echoes)("%s", (path) => {
    expect(removeEcho(agentOfType("custom"), read(path, "msg.txt"), read(path, "user.txt"))).toBe(
      read(path, "expected.txt"),
    );
  });

  test.each(screens)("%s", (path) => expect(showsInputBox(agentIn(path), read(path))).toBe(path.includes("/ready/")));

  test.each(diffs)("%s", (path) => {
    expect(diffScreens(read(path, "before.txt"), read(path, "after.txt"))).toBe(read(path, "expected.txt"));
  });

  test("its state file loads", () => {
    expect(loadState(join(root, "expected_saved_state.json"))).toEqual(JSON.parse(read("expected_saved_state.json")));
  });
});
