import type { JsonObject, ToolSpec } from "clai";
import { innerRemarks, translate } from "./dialects.ts";
import { Fitting } from "./fit.ts";
import { propertiesOf } from "./schema.ts";
import { patchIn } from "./shell-calls.ts";
import { toolNamed, withoutTemplate } from "./tool-names.ts";
import { asType, isObject } from "./values.ts";

interface Call {
  readonly name: string;
  readonly input: JsonObject;
}

/** Anthropic's editor is one tool, whose `command` says which of ours is meant. */
const EDITOR = /^str_replace_(editor|based_edit_tool)$/;
const EDITOR_COMMANDS = new Map([
  ["view", "read_file"],
  ["create", "write_file"],
  ["str_replace", "edit_file"],
]);
const ONE_LEVEL = /^(ls|list_dir|list_directory)$/i;
const WRAPPERS = ["arguments", "args", "parameters", "params", "input"];

/**
 * A model's call in our names and types. With a `fault`, some of it has no place, and it must not run.
 * `registered` names every tool, so that one which is withheld now is never taken for another.
 */
export function readCall(
  sent: Call,
  offered: readonly ToolSpec[],
  registered: () => readonly string[],
): Call & { readonly fault?: string } {
  const names = offered.map(({ name }) => name);
  const named = names.includes(sent.name) ? sent : renamed(sent, [...new Set([...names, ...registered()])]);
  const { name, input } = (names.includes("apply_patch") && asPatch(named)) || named;
  const schema = offered.find((spec) => spec.name === name)?.schema;
  if (!schema) return { name, input };

  const ours = Object.keys(propertiesOf(schema));
  const saysHowDeep = Object.keys(input).some((key) => /depth$|^recursive$/i.test(key) && input[key]);
  const listsOneLevel = name === "list_files" && ours.includes("depth") && ONE_LEVEL.test(sent.name) && !saysHowDeep;
  const meant = { ...listed(name, unwrapped(input, ours), ours), ...(listsOneLevel && { depth: 1 }) };
  const fitting = new Fitting(schema, innerRemarks(name));
  const fitted = fitting.object(translate(name, meant, ours));
  const faults = [...new Set(fitting.faults)];
  return { name, input: fitted, fault: faults.length > 0 ? `${name} did not run. ${faults.join(" ")}` : undefined };
}

function renamed(sent: Call, tools: readonly string[]): Call {
  const known = toolNamed(sent.name, tools);
  if (known) return { name: known, input: sent.input };
  const { command, ...input } = sent.input;
  const name = EDITOR.test(withoutTemplate(sent.name)) && EDITOR_COMMANDS.get(String(command));
  return name && tools.includes(name) ? { name, input } : sent;
}

function asPatch({ name, input }: Call): Call | undefined {
  const patch = name === "shell" ? patchIn(input) : undefined;
  return patch ? { name: "apply_patch", input: { patch } } : undefined;
}

/** Some models put the arguments inside one more object. */
function unwrapped(input: JsonObject, ours: readonly string[]): JsonObject {
  const [[key = "", value = null] = [], second] = Object.entries(input);
  if (second || ours.length === 0 || ours.includes(key) || !WRAPPERS.includes(key)) return input;
  const inner = asType(value, "object");
  return isObject(inner) ? inner : input;
}

/** Some models ask one question with no list around it. */
function listed(name: string, input: JsonObject, ours: readonly string[]): JsonObject {
  const wantsList = name === "ask_user" && ours.includes("questions") && !ours.includes("question");
  return wantsList && "question" in input && !("questions" in input) ? { questions: [input] } : input;
}
