import { resolve } from "node:path";
import { Command, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import type { OutputFormat } from "../app/headless/report.ts";
import type { RuntimeOptions, Setup } from "../app/runtime/options.ts";
import { checkBaseUrl } from "../app/runtime/options.ts";
import type { Override } from "../app/settings/settings.ts";
import { UsageError } from "../kit/errors.ts";
import { readTextFile } from "../kit/text-files.ts";
import type { DeclaredSubcommand, Flag } from "../plugins/api/declaration.ts";
import { isFlag, takesNext, withoutBarePrompt } from "./bare-prompt.ts";
import { printWhole } from "./delivered.ts";
import { type Declaring, flagName, overrideFor, SETTING_FLAGS } from "./flags.ts";

export const SHELL_SUBCOMMANDS = [
  {
    name: "set",
    description: "list, read or store a setting: set [KEY [VALUE]] | --reset KEY | --export | --import FILE",
  },
  {
    name: "plugins",
    description:
      "list [--json], enable, disable, remove, eject, diff, link, new ID [--package], update [ID], replay ID|PATH, add [ID] MODULE [JSON], and those that plugins add",
  },
  { name: "trust", description: "show and approve what this project offers: trust [--list | --revoke]" },
  { name: "completion", description: "print the completion script for bash, zsh or fish" },
  { name: "login", description: "sign in to a provider, or store its key: login NAME", yields: true, shellFlags: true },
  { name: "logout", description: "sign out, or delete a stored key: logout NAME", yields: true, shellFlags: true },
] as const;

export interface Invocation {
  readonly runtime: Pick<RuntimeOptions, "configDir" | "noSession">;
  readonly setup: Omit<Setup, "cwd">;
  readonly words: readonly string[];
  readonly prompt: string | undefined;
  /** `-p` came with no value, so the prompt is the words, or else stdin. */
  readonly barePrompt: boolean;
  /** For a line that runs, though perhaps not as it was meant. */
  readonly hint: string | undefined;
  /** Set when a flag asks for a run with no terminal. */
  readonly format: OutputFormat | undefined;
  readonly doctor: boolean;
  readonly subcommand: SubcommandCall | undefined;
  /** The subcommand that a flag has run around the shell, and that flag as it can be typed again. */
  readonly wrapper: (SubcommandCall & { readonly owner: string; readonly words: readonly string[] }) | undefined;
}

export interface SubcommandCall {
  readonly allPlugins?: boolean;
  readonly name: string;
  /** The plugin that serves it. The shell's own have none. */
  readonly owner?: string;
  readonly args: readonly string[];
}

/** `word` is what the user types for it. */
type Listed = DeclaredSubcommand & { readonly word: string; readonly owner?: string };

export function subcommandsOf(plugins: readonly Declaring[], { yielding = true } = {}): Listed[] {
  const all: Omit<Listed, "word">[] = [
    ...SHELL_SUBCOMMANDS.filter((subcommand) => yielding || !("yields" in subcommand)),
    ...plugins.flatMap(({ id, subcommands = [] }) => subcommands.map((subcommand) => ({ ...subcommand, owner: id }))),
  ];
  const taken = new Set(all.flatMap(({ name, yields }) => (yields ? [] : name)));
  return all.map((one) => ({
    ...one,
    word: one.yields && taken.has(one.name) ? `${one.owner ?? "clai"}:${one.name}` : one.name,
  }));
}

/** The command line. Plugins' flags and subcommands come from their declarations, so none is loaded. */
export function createProgram(
  plugins: readonly Declaring[],
  onFlag: (flag: Flag, owner: string | undefined, text?: string) => void = () => {},
  { yielding = true } = {},
): Command {
  const collect = (value: string, earlier: string[] = []) => [...earlier, value];
  const program = new Command("clai")
    .description("A coding agent for the terminal.")
    .argument("[text...]", "a first prompt")
    .option("-p, --prompt <text>", "run one turn with no terminal; with - or no text, the prompt is stdin")
    .option("--json", "print one JSON object")
    .option("--json-stream", "print one JSON event a line")
    .option("--base-url <url>", "where the model's provider is")
    .option("--resume [id]", "reopen a session by id, prefix, name or `latest`; bare, pick one")
    .option("-c, --continue", "the same as --resume latest")
    .option("--all-folders", "resume sessions of any folder")
    .option("--no-session", "store nothing of this run")
    .option("--instructions <text|@file>", "add to the system prompt")
    .option("--root <a,b>", "all the folders that file tools may use; add . to keep this one", collect)
    .option("--read-outside", "let file tools read outside those")
    .option("--set <key=value>", "a setting for this run", collect)
    .option("--agent <file>", "use the AI SDK agent that this module exports")
    .option("--trust-project", "approve all that the project offers, for this run")
    .option("--cfg <dir>", "the config folder")
    .option("--debug", "log hook timings and wire requests")
    .option("--doctor", "check the installation")
    .version(manifest.version, "-v, --version")
    .exitOverride()
    .configureOutput({ outputError: () => {}, writeOut: printWhole });
  const taken = new Set(program.options.map(({ long }) => long));
  const shellFlags: Flag[] = [
    { flag: "--plugin <id|path>", description: "turn a plugin on for this run" },
    { flag: "--no-plugin <id>", description: "turn a plugin off for this run" },
    { flag: "--optin <a,b>", description: "the same as --plugin, for each", yields: true },
    ...SETTING_FLAGS,
  ].filter(({ yields }) => yielding || !yields);
  const declared = [{ id: undefined, flags: shellFlags }, ...plugins].flatMap(({ id, flags = [] }) =>
    flags.map((flag) => ({ id, flag })),
  );
  for (const { id, flag } of declared.toSorted((a, b) => Number(!!a.flag.yields) - Number(!!b.flag.yields))) {
    if (taken.has(flagName(flag))) continue;
    taken.add(flagName(flag));
    // Without `negate`, commander takes `--no-x` as a flag of its own, and not as the opposite of `--x`.
    const option = Object.assign(new Option(flag.flag, flag.description), { negate: false });
    program.addOption(option).on(`option:${option.name()}`, (text) => onFlag(flag, id, text));
  }
  const listed = subcommandsOf(plugins).flatMap(({ word, description }) =>
    description ? [`  ${word.padEnd(11)} ${description}`] : [],
  );
  return program.addHelpText("after", ["\nSubcommands:", ...listed].join("\n"));
}

/** Until the user's plugins are found, nobody can tell whose a name that yields is: pass `yielding: false`. */
export function parse(
  argv: readonly string[],
  declared: readonly Declaring[],
  { lenient = false, yielding = true } = {},
): Invocation {
  const [overrides, plugins, noPlugins]: [Override[], string[], string[]] = [[], [], []];
  const subcommands = subcommandsOf(declared, { yielding });
  let runs: Invocation["subcommand"];
  let wrapper: Invocation["wrapper"];
  const onFlag = (flag: Flag, owner: string | undefined, text?: string) => {
    const name = flagName(flag);
    if (flag.needs && !argv.some((word) => word.split("=")[0] === flag.needs))
      throw new UsageError(`${name} goes with ${flag.needs}: clai ${flag.needs} ${name}`);
    overrides.push(...overrideFor(flag, owner, text));
    if (name === "--plugin" || name === "--no-plugin") (name === "--plugin" ? plugins : noPlugins).push(text ?? "");
    else if (owner) (flag.disables ? noPlugins : plugins).push(owner);
    else if (name === "--optin") plugins.push(...(text ?? "").split(",").filter(Boolean));
    if (flag.wraps && owner) {
      if (wrapper) throw new UsageError(`${name} cannot follow ${wrapper.words.join(" ")}. Give only one of them.`);
      const args = text === undefined ? [] : [text];
      wrapper = { name: flag.wraps, owner, args, words: [name, ...args] };
    }
    if (flag.runs && (flag.when ?? text) === text)
      runs = {
        name: flag.runs,
        owner: subcommands.find((one) => one.name === flag.runs && (one.owner || !one.yields))?.owner,
        args: without(argv, name, text !== undefined),
      };
  };
  const program = createProgram(declared, onFlag, { yielding });
  const flagsToResume = collectRepeated(program);
  if (lenient) program.allowUnknownOption().helpOption(false);
  const at = subcommandIndex(
    argv,
    program,
    subcommands.map(({ word }) => word),
  );
  const named = subcommands.find(({ word }) => at >= 0 && word === argv[at]);
  const forShell = named?.shellFlags ? argv.toSpliced(at, 1) : argv.slice(0, named ? at : undefined);
  const bare = named ? undefined : withoutBarePrompt(argv, program);
  const given = program.parse(bare ?? forShell, { from: "user" }).opts();

  const forOneRun = ["prompt", "json", "jsonStream", "resume", "continue"];
  const stray = program.options.find((one) => forOneRun.includes(one.attributeName()) && one.attributeName() in given);
  if (named?.shellFlags && stray) throw new UsageError(`clai ${named.word} does not take ${stray.long}. Leave it out.`);
  if (named && wrapper) throw new UsageError(`clai ${named.word} does not take ${wrapper.words[0]}. Leave it out.`);
  const both = plugins.find((id) => noPlugins.includes(id));
  if (both) throw new UsageError(`The command line turns the plugin ${both} both on and off.`);
  if (given.baseUrl) checkBaseUrl(given.baseUrl, "--base-url");
  for (const setting of given.set ?? []) {
    const [, key, text] = /^([^=]+)=(.*)$/s.exec(setting) ?? [];
    if (!key) throw new UsageError(`--set takes KEY=VALUE, not "${setting}".`);
    overrides.push({ key, text, flag: key });
  }
  const headless =
    bare ||
    given.prompt !== undefined ||
    overrides.some(({ key, flag }) => key === "stdin_wait_s" && flag === "--stdin");
  const { baseUrl, instructions, readOutside, allFolders, trustProject, debug } = given;
  return {
    runtime: { configDir: given.cfg && resolve(given.cfg), noSession: !given.session },
    setup: {
      overrides,
      plugins,
      noPlugins,
      baseUrl,
      instructions: instructions?.startsWith("@") ? readInstructions(instructions.slice(1)) : instructions,
      readOutside,
      allFolders,
      trustProject,
      debug,
      agentFile: given.agent,
      roots: given.root?.flatMap((list: string) => list.split(",").filter(Boolean)),
      resume: given.resume ?? (given.continue && "latest"),
      flagsToResume,
    },
    words: program.args,
    prompt: given.prompt,
    format: given.jsonStream ? "json-stream" : given.json ? "json" : headless ? "text" : undefined,
    barePrompt: bare !== undefined,
    hint: isFlag(program, given.prompt ?? "")
      ? `The prompt is "${given.prompt}", since it follows -p. If you meant the flag, put -p last.`
      : undefined,
    doctor: given.doctor ?? false,
    subcommand: named
      ? {
          name: named.name,
          owner: named.owner,
          allPlugins: named.allPlugins,
          args: named.shellFlags ? program.args : argv.slice(at + 1),
        }
      : runs,
    wrapper,
  };
}

/** Fills as the program parses. The session itself says which model it ended with, and at what address. */
function collectRepeated(program: Command): readonly string[] {
  const words: string[] = [];
  const leftOut = ["--resume", "--continue", "--all-folders", "--model", "--base-url"];
  for (const option of program.options) {
    const { long = option.flags } = option;
    if (leftOut.includes(long)) continue;
    program.on(`option:${option.name()}`, (text) => words.push(long, ...(typeof text === "string" ? [text] : [])));
  }
  return words;
}

/** Where the first word that is neither a flag nor a flag's value stands, if it names a subcommand. */
function subcommandIndex(argv: readonly string[], program: Command, names: readonly string[]): number {
  for (let index = 0; index < argv.length; index++) {
    const word = argv[index] ?? "";
    if (word === "--" || word === "-p" || word === "--prompt") break;
    if (!word.startsWith("-")) return names.includes(word) ? index : -1;
    if (takesNext(program, word, argv[index + 1])) index++;
  }
  return -1;
}

function without(argv: readonly string[], name: string, hasValue: boolean): string[] {
  return argv.filter(
    (word, index) => word !== name && !word.startsWith(`${name}=`) && !(hasValue && argv[index - 1] === name),
  );
}

function readInstructions(file: string): string {
  const text = readTextFile(resolve(file));
  if (text === undefined) throw new UsageError(`--instructions: there is no file ${file}.`);
  return text;
}
