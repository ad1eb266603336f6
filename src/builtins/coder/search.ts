import { existsSync } from "node:fs";
import { basename, relative } from "node:path";
import { type Effect, type PluginHost, plural, type Tool, type ToolCall, tool, z } from "clai";
import type { Files } from "./files.ts";
import { ripgrep } from "./ripgrep.ts";

const LIMITS = { listed: 1000, scanned: 100_000, matches: 300 };

export function searchTools(host: PluginHost, files: Files): Tool[] {
  const { roots } = host;
  const where = { path: z.string().optional(), glob: z.string().optional().describe("Such as *.ts or src/**") };
  const effects = async ({ path }: { path?: string }, call: ToolCall): Promise<Effect[]> => [
    { kind: "read", path: await files.resolve(path || ".", "read", call) },
  ];
  const existing = (path: string | undefined, call: ToolCall) => {
    const real = files.approved(call, path || ".");
    if (!existsSync(real)) throw new Error(`There is no file or folder ${path}.`);
    return real;
  };

  return [
    tool({
      name: "list_files",
      description: "List the files under a folder, without those that git ignores.",
      input: z.object(where),
      readOnly: true,
      effects,
      async execute({ path, glob }, call) {
        const base = existing(path, call);
        const fits = await globTest(glob, base, roots.cwd);
        const found: string[] = [];
        const whole = await ripgrep(
          host,
          ["--files", "--", base],
          call.signal,
          (file) => !fits(file) || found.push(file) < LIMITS.scanned,
        );
        // When not all fit, those nearest the top say most about the tree.
        const depth = (file: string) => file.split("/").length;
        const listed = found
          .sort()
          .sort((a, b) => depth(a) - depth(b))
          .slice(0, LIMITS.listed)
          .sort()
          .map(roots.display);
        const rest =
          found.length > listed.length || !whole
            ? [`[${listed.length} of ${found.length}${whole ? "" : " or more"}. Narrow the path or the glob.]`]
            : [];
        return { content: [...listed, ...rest].join("\n") || "No files.", outcome: plural(found.length, "file") };
      },
    }),
    tool({
      name: "grep",
      description: "Search the contents of files for a ripgrep regex, without those that git ignores.",
      input: z.object({ pattern: z.string().min(1), ...where }),
      readOnly: true,
      effects,
      async execute({ pattern, path, glob }, call) {
        const base = existing(path, call);
        const fits = await globTest(glob, base, roots.cwd);
        const matches = new Map<string, string[]>();
        let count = 0;
        const flags = [
          "--null",
          "--line-number",
          "--with-filename",
          "--no-heading",
          "--max-columns=300",
          "--max-columns-preview",
        ];
        const whole = await ripgrep(host, [...flags, "--regexp", pattern, "--", base], call.signal, (line) => {
          const [file = "", match] = line.split("\0");
          if (match === undefined || !fits(file)) return true;
          matches.set(file, [...(matches.get(file) ?? []), `${roots.display(file)}:${match}`]);
          return ++count < LIMITS.matches;
        });
        const withheld = await refusedFiles(
          host,
          [...matches.keys()].filter((file) => file !== base),
          call,
        );
        const lines = [...matches.keys()]
          .sort()
          .flatMap((file) => (withheld.includes(file) ? [] : (matches.get(file) ?? [])));
        const notes = [
          ...(whole ? [] : ["[The search stopped here. Narrow the pattern, the path or the glob.]"]),
          // Without names: that a secret file matches a pattern tells something of what it holds.
          ...(withheld.length > 0 ? ["[Files that you may not read are left out.]"] : []),
        ];
        return {
          content: [...lines, ...notes].join("\n") || "No matches.",
          outcome: plural(lines.length, "match", "matches"),
        };
      },
    }),
  ];
}

/** Applied by us, since a glob given to ripgrep would bring ignored files back. */
async function globTest(glob: string | undefined, base: string, cwd: string): Promise<(file: string) => boolean> {
  if (!glob) return () => true;
  const matches = (await import("picomatch")).default(glob, { dot: true });
  return (file) =>
    glob.includes("/")
      ? matches(relative(base, file)) || (!glob.startsWith("!") && matches(relative(cwd, file)))
      : matches(basename(file));
}

/** The folder passed the gate, but a file in it may need a question of its own. */
async function refusedFiles({ gate }: PluginHost, paths: readonly string[], call: ToolCall): Promise<string[]> {
  const read = (path: string): Effect => ({ kind: "read", path });
  const verdicts = await Promise.all(paths.map((path) => gate.check(read(path), call)));
  const having = (verdict: string) => paths.filter((_, index) => verdicts[index] === verdict);
  const refused = having("ask").length > 0 && (await gate.request(call, having("ask").map(read)));
  return [...having("deny"), ...(refused ? having("ask") : [])];
}
