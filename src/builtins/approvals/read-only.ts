import type { Word } from "./bash/word.ts";

/** What a read-only command would look at. */
export interface Reading {
  readonly paths: readonly Word[];
  /** Patterns and the values of options. Another system's build of the program might take one for a file. */
  readonly maybePaths: readonly Word[];
  /** It prints what the files under a folder hold. */
  readonly descends?: boolean;
}

/** The options known to be harmless. Any other asks, which also covers `--out` as short for `--output`. */
interface Options {
  readonly flags?: string;
  /** Letters that take a value. */
  readonly valued?: string;
  /** Long names. With `=`, the value may be the next word. */
  readonly long?: string;
  readonly maxOperands?: number;
}

const SEARCH = "count ignore-case invert-match line-number word-regexp fixed-strings files-with-matches only-matching";
const CHANGES =
  "stat shortstat numstat summary name-only name-status patch no-patch color no-color word-diff unified diff-filter no-ext-diff no-renames ignore-all-space";
const HISTORY: Options = {
  flags: "pswMUi",
  valued: "nSG",
  long: `${CHANGES} oneline graph decorate all reverse follow first-parent merges no-merges abbrev-commit format pretty date= max-count= since= until= author= grep=`,
};

/** docs/approvals.md argues for each entry, and for each option that is left out. */
const PROGRAMS: Readonly<Record<string, Options>> = {
  ls: { flags: "aAdFGhilnprRsStu", long: "all almost-all color human-readable group-directories-first" },
  cat: { flags: "AbeEnstTv" },
  head: { flags: "qv", valued: "cn", long: "lines= bytes=" },
  tail: { flags: "qv", valued: "cn", long: "lines= bytes=" },
  wc: { flags: "clmwL", long: "lines words bytes chars" },
  du: { flags: "achkms", valued: "d", long: "max-depth=" },
  cut: { flags: "s", valued: "bcdf" },
  sort: { flags: "bfhnruV", valued: "kt" },
  uniq: { flags: "cdiu", maxOperands: 1 },
  pwd: { flags: "LP", maxOperands: 0 },
  grep: {
    flags: "cEFhHiIlLnoPqrsvwx",
    valued: "ABCem",
    long: `${SEARCH} recursive color include= exclude= exclude-dir=`,
  },
  rg: { flags: "cFHiIlnNoPqsSUvwx", valued: "ABCegmtT", long: `${SEARCH} files hidden no-heading color= glob= type=` },
  "git status": { flags: "bsuvz", long: "short branch porcelain untracked-files ignored" },
  "git diff": { flags: "bpwMRU", long: `${CHANGES} cached staged check quiet exit-code merge-base` },
  "git log": HISTORY,
  "git show": HISTORY,
  "git blame": { flags: "elsw", valued: "L" },
  "git branch": { flags: "arv", long: "all remotes verbose show-current", maxOperands: 0 },
  "git ls-files": { flags: "cdmosz", long: "cached deleted modified others exclude-standard" },
  "git rev-parse": { long: "abbrev-ref short verify show-toplevel is-inside-work-tree" },
};
const FIND_OPERATORS = /^([!()]|-(a|and|o|or|not|empty|prune|print0?))$/;
const FIND_TESTS = /^-(i?name|i?path|i?regex|type|size|mtime|mmin|m(ax|in)depth)$/;
const HERE: Word = { kind: "literal", value: ".", source: "." };
const NOTHING: Reading = { paths: [], maybePaths: [] };

/** What a command reads, if reading is surely all that it does. */
export function readingOf([program, ...args]: readonly Word[]): Reading | undefined {
  const name = program?.value ?? "";
  // Not a variable: the environment holds keys.
  if (name === "echo") return args.some(({ kind }) => kind === "unknown") ? undefined : NOTHING;
  if (args.some(({ kind }) => kind !== "literal" && kind !== "glob")) return undefined;
  if (name === "true" || name === "false") return NOTHING;
  if (name === "which") return args.every(({ value }) => /^\w[\w.+-]*$/.test(value)) ? NOTHING : undefined;
  if (name === "cd") return args.length === 1 ? withOptions({}, args) : undefined;
  if (name === "find") return find(args);
  if (name === "sed") return printedLines(args);
  if (name === "git") return git(args[0]?.value === "--no-pager" ? args.slice(1) : args);
  const options = !name.includes(" ") && Object.hasOwn(PROGRAMS, name) ? PROGRAMS[name] : undefined;
  const reading = options && withOptions(options, args);
  return reading && (name === "grep" || name === "rg") ? search(name, reading) : reading;
}

function withOptions({ flags = "", valued = "", long = "", maxOperands = Infinity }: Options, args: readonly Word[]) {
  const [paths, maybePaths, given]: [Word[], Word[], string[]] = [[], [], []];
  const names = long.split(" ");
  const cluster = new RegExp(`^-([${flags}\\d]*)(?:([${valued}])(.*))?$`, "s");
  let [wantsValue, ended] = [false, false];
  for (const word of args) {
    const { value } = word;
    const dashed = value.startsWith("-");
    // A pattern may stand for several words, and shift the meaning of those after it.
    if ((dashed && (wantsValue || ended)) || (word.kind === "glob" && wantsValue)) return undefined;
    if (!dashed) {
      (wantsValue ? maybePaths : paths).push(word);
      wantsValue = false;
    } else if (value === "--") ended = true;
    else if (value.startsWith("--")) {
      const [name = "", attached] = value.slice(2).split("=");
      if (!name || (!names.includes(name) && !names.includes(`${name}=`))) return undefined;
      wantsValue = attached === undefined && !names.includes(name);
      given.push(name);
    } else {
      const [matched, letters = "", last = "", attached] = cluster.exec(value) ?? [];
      if (!matched || value === "-" || word.kind === "glob") return undefined;
      wantsValue = attached === "";
      given.push(...letters, last);
    }
  }
  const tooMany = paths.length > maxOperands || (maxOperands < Infinity && paths.some(({ kind }) => kind === "glob"));
  return tooMany ? undefined : { paths, maybePaths, given };
}

function search(name: string, { paths, maybePaths, given }: Reading & { given: readonly string[] }): Reading {
  const patterns = given.includes("e") || given.includes("files") ? 0 : 1;
  const files = paths.slice(patterns);
  const descends = name === "rg" ? !given.includes("files") : given.includes("r") || given.includes("recursive");
  return {
    paths: files.length === 0 && descends ? [HERE] : files,
    maybePaths: [...maybePaths, ...paths.slice(0, patterns)],
    descends,
  };
}

function git([subcommand, ...args]: readonly Word[]): Reading | undefined {
  const options = PROGRAMS[`git ${subcommand?.value}`];
  const reading = options && withOptions(options, args);
  // `HEAD:.env` names a file too.
  const inRevision = (word: Word) => ({ ...word, value: word.value.replace(/^.*:(\([^)]*\))?/s, "") || "." });
  return reading && { ...reading, paths: [...reading.paths, ...reading.paths.map(inRevision)] };
}

function find(args: readonly Word[]): Reading | undefined {
  const start = args.findIndex(({ value }) => /^[-!(]/.test(value));
  const [paths, expression] = start < 0 ? [args, []] : [args.slice(0, start), args.slice(start)];
  if (expression.some(({ kind }) => kind === "glob")) return undefined;
  for (let at = 0; at < expression.length; at++) {
    const term = expression[at]?.value ?? "";
    if (FIND_TESTS.test(term)) at++;
    else if (!FIND_OPERATORS.test(term)) return undefined;
  }
  return { paths, maybePaths: [] };
}

/** Only `sed -n 10,20p FILE`: other scripts can write files and run commands. */
function printedLines([quiet, script, ...files]: readonly Word[]): Reading | undefined {
  const prints = quiet?.value === "-n" && /^\d+(,(\d+|\$))?p$/.test(script?.value ?? "");
  return prints && files.every(({ value }) => !value.startsWith("-")) ? { paths: files, maybePaths: [] } : undefined;
}
