import type { Json, JsonObject } from "clai";
import { withCommandLine } from "./shell-calls.ts";
import { asType, isObject } from "./values.ts";

/** What one of another agent's arguments is in ours. Undefined when this value has no equal. */
type Translation = (value: Json, input: JsonObject) => JsonObject | undefined;
type Dialect = Readonly<Record<string, Translation>>;

const to =
  (name: string): Translation =>
  (value) => ({ [name]: value });
/** For an argument that asks for what our tool does anyway. */
const givenWhen =
  (usual: Json): Translation =>
  (value) =>
    String(value).toLowerCase() === String(usual) ? {} : undefined;
const remark: Translation = () => ({});
/** For an argument that only asks for a shorter or an earlier result. Our results have limits of their own. */
const economy = remark;
/** For an argument that we lack, and that asks for nothing while it is empty. */
const whenEmpty: Translation = (value) => (['""', "[]", "{}"].includes(JSON.stringify(value)) ? {} : undefined);
/** For a switch whose opposite is ours. */
const toOpposite =
  (name: string): Translation =>
  (value) => {
    const isOn = asType(value, "boolean");
    return isOn === undefined ? undefined : { [name]: !isOn };
  };
/** For a switch that asks to leave the sandbox. Ours is the reason itself, which other agents give beside the switch. */
const unconfinedWhen =
  (leaves: Json, stays: Json): Translation =>
  (value, input) => {
    if (!givenWhen(leaves)(value, input)) return givenWhen(stays)(value, input);
    const reasons = [input.unconfined, input.justification, input.description];
    return { unconfined: reasons.find((reason) => typeof reason === "string" && reason.trim()) ?? "It gave none." };
  };

/** These tell the user why a call is made, and change nothing. In another tool, a `description` may be its content. */
const REMARKS: Dialect = { description: remark, explanation: remark, justification: remark, instruction: remark };

const DIALECTS: Readonly<Record<string, Dialect>> = {
  shell: {
    ...REMARKS,
    goal: remark,
    security_risk: remark,
    prefix_rule: remark,
    timeout: (value) => seconds("timeout_s", secondsIn(value)),
    timeout_ms: (value) => seconds("timeout_s", numberOf(value) / 1000),
    yield_time_ms: economy,
    max_output_tokens: economy,
    env: whenEmpty,
    shell: givenWhen("bash"),
    login: givenWhen(false),
    tty: givenWhen(false),
    is_input: givenWhen(false),
    restart: givenWhen(false),
    requires_approval: givenWhen(false),
    require_user_approval: givenWhen(false),
    with_escalated_permissions: unconfinedWhen(true, false),
    sandbox_permissions: unconfinedWhen("require_escalated", "use_default"),
    dangerously_disable_sandbox: unconfinedWhen(true, false),
  },
  shell_output: {
    ...REMARKS,
    bash_id: to("id"),
    shell_id: to("id"),
    job_id: to("id"),
    task_id: to("id"),
    timeout: (value) => seconds("wait_s", secondsIn(value)),
    block: (value, { timeout }) => givenWhen(timeout !== undefined)(value, {}),
  },
  read_file: {
    ...REMARKS,
    start_line: to("offset"),
    line_start: to("offset"),
    end_line: (last, { start_line, offset }) => lines(start_line ?? offset ?? 1, last),
    line_end: (last, { line_start, offset }) => lines(line_start ?? offset ?? 1, last),
    view_range: (range) => {
      const [first, last] = [asType(range, "array")].flat();
      return first === undefined || last === undefined ? undefined : lines(first, last);
    },
    max_lines: to("limit"),
    encoding: givenWhen("utf-8"),
  },
  write_file: { ...REMARKS, line_count: remark, encoding: givenWhen("utf-8") },
  edit_file: { ...REMARKS, allow_multiple: to("replace_all"), expected_replacements: givenWhen(1) },
  apply_patch: { ...REMARKS, input: to("patch"), patch_text: to("patch") },
  list_files: {
    ...REMARKS,
    pattern: to("glob"),
    include: to("glob"),
    recursive: (value) => (asType(value, "boolean") === false ? { depth: 1 } : givenWhen(true)(value, {})),
    ignore: whenEmpty,
  },
  grep: {
    ...REMARKS,
    include: to("glob"),
    "-i": to("ignore_case"),
    exclude_pattern: whenEmpty,
    case_sensitive: toOpposite("ignore_case"),
    is_regexp: toOpposite("fixed"),
    "-F": to("fixed"),
    literal: to("fixed"),
    fixed_strings: to("fixed"),
    "-U": to("multiline"),
    "-l": to("files_only"),
    output_mode: (mode) => (mode === "files_with_matches" ? { files_only: true } : givenWhen("content")(mode, {})),
    no_ignore: to("ignored"),
    "-n": givenWhen(true),
    "-r": givenWhen(true),
    recursive: givenWhen(true),
    "-A": context,
    "-B": context,
    "-C": context,
    context_lines: context,
  },
  // Other agents have a second model read the page with this prompt. Here the model reads the page itself.
  web_fetch: { ...REMARKS, prompt: remark, format: givenWhen("markdown") },
  web_search: { ...REMARKS, num_results: economy, max_results: economy, count: economy },
  update_plan: { ...REMARKS, plan: steps, todos: steps },
  delegate: {
    description: remark,
    prompt: to("task"),
    subagent_type: (value) => (value === "general-purpose" ? {} : { agent: value }),
    isolation: (value) => (value === "worktree" ? { worktree: true } : undefined),
  },
  ask_user: { metadata: remark },
  skill: { skill: to("name") },
};

/** Puts other agents' arguments for one of our tools in our words. What has no equal is left as it is. */
export function translate(tool: string, input: JsonObject, ours: readonly string[]): JsonObject {
  const dialect = Object.hasOwn(DIALECTS, tool) ? DIALECTS[tool] : undefined;
  if (!dialect) return input;
  let result = tool === "shell" ? withCommandLine(input) : input;
  const siblings = Object.fromEntries(Object.entries(input).map(([key, value]) => [snakeCase(key), value]));
  for (const [key, value = null] of Object.entries(input)) {
    const theirs = snakeCase(key);
    if (ours.includes(key) || value === null || !Object.hasOwn(dialect, theirs)) continue;
    const { [key]: _, ...rest } = result;
    const ourWords = dialect[theirs]?.(value, siblings);
    const fits = ([name, ourValue]: [string, Json | undefined]) =>
      ours.includes(name) && String(rest[name] ?? ourValue) === String(ourValue);
    if (ourWords && Object.entries(ourWords).every(fits)) result = { ...rest, ...ourWords };
  }
  return result;
}

/** The ways to arguments inside others that only label something, such as the tab that a question stands under. */
export function innerRemarks(tool: string): readonly string[] {
  return tool === "ask_user" ? ["questions.header", "questions.id", "questions.placeholder"] : [];
}

/** `startLine` as `start_line`. A flag keeps its case, since `-l` is not `-L`. */
function snakeCase(key: string): string {
  return key.replace(/(?<=[a-z])[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function numberOf(value: Json | undefined): number {
  return Number(asType(value ?? null, "number") ?? Number.NaN);
}

function seconds(name: string, count: number): JsonObject | undefined {
  return count > 0 ? { [name]: count } : undefined;
}

/** Some agents count a timeout in seconds and some in milliseconds. 3600 could be either, so it is neither. */
function secondsIn(timeout: Json): number {
  const count = numberOf(timeout);
  if (count < 1000) return count;
  return count % 1000 === 0 || count >= 10_000 ? count / 1000 : Number.NaN;
}

/** -1 is the end of the file. */
function lines(first: Json, last: Json): JsonObject | undefined {
  const offset = numberOf(first);
  if (numberOf(last) === -1) return { offset };
  const limit = numberOf(last) - Math.max(offset, 1) + 1;
  return limit > 0 ? { offset, limit } : undefined;
}

/** Ours is the same on both sides, so the most that is asked for on either. */
function context(_value: Json, input: JsonObject): JsonObject | undefined {
  const most = Math.max(...["-A", "-B", "-C", "context_lines"].map((key) => numberOf(input[key] ?? 0)));
  return most >= 0 ? { context: most } : undefined;
}

/** Other agents' steps have ids, priorities and a second wording, which are for their own screens. */
function steps(value: Json): JsonObject | undefined {
  const list = asType(value, "array");
  if (!Array.isArray(list) || !list.every(isObject)) return undefined;
  return {
    steps: list.map(({ step, content, description, text, status }) => ({
      text: step ?? content ?? description ?? text ?? null,
      status: status ?? null,
    })),
  };
}
