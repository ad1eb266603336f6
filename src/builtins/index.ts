import { type BuiltIns, OTHER_PLUGINS } from "../plugins/api/declaration.ts";
import type { SharedModules } from "../plugins/modules/packages.ts";

/** The built-in plugins, as data. Hooks run in this order. */
export const BUILT_INS: BuiltIns = [
  {
    id: "vendors",
    description: "Model services and local servers, with their quirks",
    yields: true,
    load: () => import("./vendors/index.ts"),
  },
  // Before all that judge a call by its name, or a run by its reply.
  {
    id: "lenient",
    description: "Read models' calls as they are meant",
    yields: true,
    load: () => import("./lenient/index.ts"),
  },
  {
    id: "claude-rules",
    description: "Deny and ask rules from Claude Code's settings",
    yields: true,
    load: () => import("./claude-rules/index.ts"),
  },
  // Before all that rewrite a prompt, so that a hook reads it as it was typed.
  {
    id: "hooks",
    description: "Run your commands at a session's events",
    yields: true,
    load: () => import("./hooks/index.ts"),
  },
  // Before `attachments`, since what it expands a command to may name files.
  { id: "skills", description: "Command files and SKILL.md folders", load: () => import("./skills/index.ts") },
  {
    id: "options",
    description: "Ask how a short, vague request is meant",
    enabled: false,
    load: () => import("./options/index.ts"),
  },
  {
    id: "attachments",
    description: "Attach files with @path, a drop or a paste",
    load: () => import("./attachments/index.ts"),
  },
  { id: "coder", description: "Read, search and edit files, and run commands", load: () => import("./coder/index.ts") },
  {
    id: "repo-context",
    description: "AGENTS.md, CLAUDE.md, the date and git's state",
    load: () => import("./repo-context/index.ts"),
  },
  {
    id: "memory",
    description: "Notes that last from session to session",
    flags: [
      { flag: "--no-learned", field: "learned", value: false, description: "start without this project's notes" },
    ],
    load: () => import("./memory/index.ts"),
  },
  {
    id: "subagents",
    description: "Hand tasks to sub-agents",
    flags: [
      { flag: "--no-subagent-writes", field: "writes", value: false, description: "make every sub-agent read-only" },
    ],
    load: () => import("./subagents/index.ts"),
  },
  // After `subagents`, which stops its runs at a session's end, so that this can wait for them.
  {
    id: "worktrees",
    description: "Git worktrees for you and for sub-agents",
    yields: true,
    flags: [
      {
        flag: "--worktree <name>",
        wraps: "in-worktree",
        yields: true,
        description: "work in a git worktree of that name, on a branch of its own",
      },
    ],
    subcommands: [{ name: "in-worktree", yields: true }],
    load: () => import("./worktrees/index.ts"),
  },
  {
    id: "mcp",
    description: "Tools, prompts and resources from MCP servers",
    subcommands: [
      {
        name: "mcp",
        description: "manage MCP servers: mcp list | add | remove | login | logout | import",
        allPlugins: true,
        yields: true,
      },
    ],
    load: () => import("./mcp/index.ts"),
  },
  { id: "ask-user", description: "Let the model ask you questions", load: () => import("./ask-user/index.ts") },
  {
    id: "web",
    description: "Fetch web pages and search the web",
    flags: [{ flag: "--no-web", disables: true, description: "take the web tools away" }],
    load: () => import("./web/index.ts"),
  },
  {
    id: "code-search",
    description: "Ranked search of the code",
    enabled: false,
    subcommands: [{ name: "code-search-index" }],
    load: () => import("./code-search/index.ts"),
  },
  {
    id: "tmux-pane",
    description: "Work in a tmux pane that you can see",
    flags: [
      {
        flag: "--tmux <mode>",
        field: "mode",
        runs: "tmux-start",
        when: "on",
        description: "auto, on (start in a tmux of clai's own) or off",
      },
    ],
    subcommands: [{ name: "tmux-start" }],
    load: () => import("./tmux-pane/index.ts"),
  },
  {
    id: "now",
    description: "A tmux pane that shows what is going on",
    flags: [{ flag: "--pane <mode>", field: "pane", description: "on opens the now pane at the start" }],
    subcommands: [{ name: "now-viewer" }],
    load: () => import("./now/index.ts"),
  },
  {
    id: "terminal-agents",
    description: "Talk to another agent or a REPL through its screen",
    enabled: false,
    load: () => import("./terminal-agents/index.ts"),
  },
  {
    id: "serve",
    description: "An HTTP API for any terminal program",
    enabled: false,
    subcommands: [
      { name: "serve", description: "put a terminal program behind an HTTP API: serve [flags] -- PROGRAM…" },
      { name: "attach", description: "watch and type into a served program" },
    ],
    load: () => import("./serve/index.ts"),
  },
  {
    id: "acp",
    description: "Work inside an editor, over the Agent Client Protocol",
    enabled: false,
    yields: true,
    subcommands: [
      {
        name: "acp",
        description: "be an editor's agent, over the Agent Client Protocol on stdio: acp [flags]",
        shellFlags: true,
        yields: true,
      },
    ],
    load: () => import("./acp/index.ts"),
  },
  {
    id: "python",
    description: "A Python prompt on a Jupyter kernel",
    flags: [
      { flag: "--python", field: "start", description: "start at a Python prompt" },
      { flag: "--kernel <name>", field: "kernel", description: "join a live kernel" },
      { flag: "--attach <name>", field: "kernel", yields: true, description: "the same as --kernel" },
      { flag: "--kernels", runs: "python-kernels", description: "list live kernels" },
      { flag: "--agent-proxy", field: "agent_proxy", description: "bind a callable in the kernel that asks the agent" },
    ],
    subcommands: [{ name: "python-kernels" }],
    load: () => import("./python/index.ts"),
  },
  {
    id: "openapi",
    description: "Call the operations of an API description",
    enabled: false,
    flags: [
      {
        flag: "--spec <file|url>",
        field: "specs",
        repeat: true,
        description: "an OpenAPI, Swagger or Discovery document",
      },
    ],
    load: () => import("./openapi/index.ts"),
  },
  {
    id: "vault",
    description: "Search and read a folder of notes",
    enabled: false,
    flags: [{ flag: "--vault <dir>", field: "dir", description: "a folder of notes to search" }],
    load: () => import("./vault/index.ts"),
  },
  {
    id: "warm",
    description: "Start with example rounds, for small models",
    enabled: false,
    flags: [
      { flag: "--warm", description: "start a fresh session with example rounds" },
      { flag: "--no-warm", disables: true, yields: true, description: "start without example rounds" },
    ],
    load: () => import("./warm/index.ts"),
  },
  { id: "plugin-dev", description: "Let the agent write plugins", load: () => import("./plugin-dev/index.ts") },
  {
    id: "marketplaces",
    description: "Plugins and marketplaces in Claude Code's layout",
    pluginSource: true,
    yields: true,
    load: () => import("./marketplaces/index.ts"),
  },
  { id: "bang", description: "Run !commands yourself", load: () => import("./bang/index.ts") },
  { id: "pictures", description: "Draw and save pictures", load: () => import("./pictures/index.ts") },
  {
    id: "transcript",
    description: "Unfold, browse, search and copy blocks",
    load: () => import("./transcript/index.ts"),
  },
  {
    id: "comforts",
    description: "/theme, /guide, the title, the branch and $EDITOR",
    load: () => import("./comforts/index.ts"),
  },
  {
    id: "usage",
    description: "Tokens, cost and what fills the window",
    flags: [
      {
        flag: "--max-cost <dollars>",
        soughtAs: ["--max-budget-usd"],
        field: "max_cost",
        description: "stop once a run has cost this much",
      },
    ],
    load: () => import("./usage/index.ts"),
  },
  // Before `fallback`, which must not hide the failure that it looks for.
  {
    id: "model-check",
    description: "Have the doctor try a tool call on the model",
    enabled: false,
    yields: true,
    flags: [
      { flag: "--online", needs: "--doctor", yields: true, description: "with --doctor, try a tool call on the model" },
    ],
    load: () => import("./model-check/index.ts"),
  },
  {
    id: "fallback",
    description: "Go on with another model, or wait out a rate limit",
    yields: true,
    flags: [
      {
        flag: "--fallback <provider:name>",
        field: "models",
        repeat: true,
        yields: true,
        description: "the models to go on with when retries or quota run out, between commas",
      },
    ],
    load: () => import("./fallback/index.ts"),
  },
  {
    id: "check",
    description: "Go on until a command of yours passes",
    // Otherwise a copy that fails to load would leave a script with exit 0 for work that was never checked.
    required: true,
    yields: true,
    flags: [
      {
        flag: "--check <command>",
        field: "command",
        yields: true,
        description: "a turn that changed files ends only when this passes",
      },
    ],
    load: () => import("./check/index.ts"),
  },
  { id: "demo", description: "A scripted model that fixes a sample bug", load: () => import("./demo/index.ts") },
  OTHER_PLUGINS,
  // After all that may stop a run or have it go on, so that it has the last word on the reply.
  {
    id: "output-schema",
    // Otherwise a copy that fails to load would leave a script with prose and exit 0.
    required: true,
    description: "Make the answer JSON that fits a schema",
    enabled: false,
    yields: true,
    flags: [
      {
        flag: "--output-schema <file>",
        field: "file",
        yields: true,
        description: "answer with JSON that fits this JSON Schema",
      },
    ],
    load: () => import("./output-schema/index.ts"),
  },
  { id: "tool-search", description: "Find deferred tools on demand", load: () => import("./tool-search/index.ts") },
  // After all that add text, and before any is summarised.
  {
    id: "redact",
    description: "Keep secrets and personal data from the model",
    enabled: false,
    required: true,
    flags: [
      { flag: "--pii <mode>", field: "mode", description: "redact or refuse secrets and personal data" },
      { flag: "--pii-ner", field: "names", description: "with --pii, names that follow a title too" },
    ],
    load: () => import("./redact/index.ts"),
  },
  {
    id: "compaction",
    description: "Keep the conversation inside the window",
    load: () => import("./compaction/index.ts"),
  },
  // After compaction, to see whether the plan was cut out.
  { id: "plan", description: "A checklist above the editor", load: () => import("./plan/index.ts") },
  // After all that wrap commands, so that their wrappers run in the box too.
  {
    id: "sandbox",
    description: "Hold commands to what the gate allows",
    yields: true,
    load: () => import("./sandbox/index.ts"),
  },
  // Just before the gate, so that a snapshot is done by the time that the user answers.
  { id: "checkpoints", description: "Undo what a turn did to files", load: () => import("./checkpoints/index.ts") },
  // Last, so that nobody is asked about a call that another plugin denies.
  {
    id: "approvals",
    description: "Ask before a tool changes anything",
    required: true,
    flags: [
      {
        flag: "--approve <mode>",
        soughtAs: [
          "--permission-mode",
          "--dangerously-skip-permissions",
          "--ask-for-approval",
          "--sandbox",
          "--full-auto",
          "--yolo",
        ],
        field: "mode",
        description: "read_only, plan, ask, edits, sandbox, auto or bypass",
      },
      {
        flag: "--allow <rule>",
        soughtAs: ["--allowedTools", "--allowed-tools"],
        field: "allow",
        repeat: true,
        description: "let calls pass, as in exec(npm test *)",
      },
      {
        flag: "--deny <rule>",
        soughtAs: ["--disallowedTools", "--disallowed-tools"],
        field: "deny",
        repeat: true,
        description: "refuse calls, as in read(**/.env*)",
      },
    ],
    load: () => import("./approvals/index.ts"),
  },
];

/** What every plugin shares with the shell, so that there is one zod and one `ModelError`. */
export const SHARED_MODULES: SharedModules = {
  clai: () => import("../index.ts"),
  "clai/screentracker": () => import("../screentracker/index.ts"),
  "clai/unstable": () => import("../unstable/index.ts"),
  zod: () => import("zod"),
  "zod/v4": () => import("zod"),
};
