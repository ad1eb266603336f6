import { statSync } from "node:fs";
import { type PluginHost, type Roots, type Tool, type ToolReturn, tool, z } from "clai";
import { Command, pathWithRipgrep } from "./command.ts";
import { Foreground, type Parting } from "./foreground.ts";
import type { Jobs } from "./jobs.ts";
import { outcomeOf, testSummary } from "./outcome.ts";
import { leaving, offerUnconfined } from "./unconfined.ts";

const WANTS_TERMINAL =
  /\/dev\/tty|not a (tty|terminal)|terminal is required|no tty|terminal prompts disabled|inappropriate ioctl/i;
const TERMINAL_HINT =
  "It has no terminal here. If it needs one, use a tmux pane (tmux_send, when clai runs in tmux) or ask the user to run it.";
const LONGEST_S = 86_400;

export function shellTools(host: PluginHost, jobs: Jobs, defaultTimeout: number): Tool[] {
  const foreground = new Foreground(host);
  const isConfining = offerUnconfined(host);
  let searchPath: string | undefined;
  return [
    tool({
      name: "shell",
      description: "Run a bash command, with no terminal or input. Each call starts a new shell.",
      input: z.object({
        command: z.string().min(1),
        cwd: z.string().optional().describe("Default: the working folder"),
        timeout_s: z.number().positive().max(LONGEST_S).optional().describe(`Default ${defaultTimeout}`),
        background: z.boolean().optional().describe("For servers and watchers: returns a job id"),
        unconfined: z.string().optional().describe("Why it must run outside the sandbox. The user is asked"),
      }),
      small: true,
      confinable: true,
      // The folder comes first, since the end of a long line is cut.
      summary: ({ command, cwd }) =>
        cwd && host.roots.real(cwd) !== host.roots.cwd ? `(in ${cwd}) ${command}` : command,
      effects: ({ command, cwd, background, unconfined }, call) => [
        {
          kind: "exec",
          command,
          cwd: folderFor(call.run.roots, cwd),
          ...(background && { background }),
          ...(isConfining() && leaving(unconfined)),
        },
      ],
      // The folder may be gone by now.
      storedEffects: ({ command, cwd, background, unconfined }, { run }) => [
        {
          kind: "exec",
          command,
          cwd: run.roots.real(cwd || "."),
          ...(background && { background }),
          ...leaving(unconfined),
        },
      ],
      async execute({ command: text, timeout_s: given, background }, call) {
        const timeout_s = given ?? defaultTimeout;
        searchPath ??= pathWithRipgrep(host);
        const command = new Command(host, text, call, searchPath);
        if (background) {
          await command.child.allowed;
          return jobs.board.started(jobs.add(command), call, { timeout_s: given });
        }
        command.onOutput = () => call.progress(command.output.latest);
        const parting = await foreground.wait(command, timeout_s, call);
        if (parting === "detached") return detach(command, jobs);
        await (parting === "exited" ? command.finished() : command.stop());
        return conclude(command, jobs, parting, timeout_s);
      },
    }),
    tool({
      name: "shell_output",
      description: "Read a background job's new output, or stop it.",
      input: z.object({
        id: z.union([z.string(), z.number()]).transform(String),
        wait_s: z.number().min(0).max(LONGEST_S).optional().describe("Wait up to this long for its exit"),
        wait_for: z.string().optional().describe("Wait until output matches this regex"),
        stop: z.boolean().optional(),
      }),
      summary: ({ id, wait_for, stop }) =>
        [id, wait_for && `until /${wait_for}/`, stop && "stop"].filter(Boolean).join(" "),
      // It touches only what an approved command started.
      effects: () => [],
      execute: (request, call) => jobs.board.read(request, call),
    }),
  ];
}

function folderFor(roots: Roots, given: string | undefined): string {
  if (!given) return roots.cwd;
  const folder = roots.real(given);
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return folder;
  const fault = stats ? "is not a folder" : "does not exist";
  throw new Error(`The command did not run: its cwd, ${folder}, ${fault}. A relative cwd starts at ${roots.cwd}.`);
}

function detach(command: Command, jobs: Jobs): ToolReturn {
  const output = command.take();
  const id = jobs.add(command);
  const status = `The user sent it to the background, where it goes on as job ${id}. Read it or wait for it with shell_output.`;
  return { content: `${output}\n[${status}]`.replace(/^\n+/, ""), outcome: `job ${id}` };
}

function conclude(command: Command, jobs: Jobs, parting: Parting, seconds: number): ToolReturn {
  const output = command.take();
  const isError = parting !== "exited" || command.exit?.code !== 0;
  const notes: string[] = [];
  if (parting === "timed out") notes.push(`timed out after ${seconds} s`, "Raise timeout_s, or set background");
  else notes.push(parting === "exited" ? command.shellStatus : parting);
  if (parting === "timed out" || (isError && WANTS_TERMINAL.test(output))) notes.push(TERMINAL_HINT);
  if (parting === "exited" && command.running) notes.push(`What it left running is job ${jobs.add(command)}.`);
  return {
    content: `${output}\n[${notes.join(". ")}]`.replace(/^\n+/, ""),
    isError,
    outcome: isError ? testSummary(output) : outcomeOf(output),
  };
}
