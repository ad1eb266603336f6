// `clai/unstable`: what built-ins share among themselves. It is outside the promise, and any release may change it.
// An ejected built-in gets its own copy of what it uses, so these files import only "clai", packages and each other.
export { afterAwakeFor, awakeTimeout } from "./awake-timer.ts";
export { type Box, boxes, type Confinement, confining, type PathPolicy, type Reach, shownInBox } from "./box.ts";
export {
  parseClaudeRule,
  splitClaudeRules,
  type TranslatedRule,
  toolsForClaudeName,
  translateClaudeRule,
} from "./claude-names.ts";
export { claudeSettingsFiles, type SettingsFile } from "./claude-settings.ts";
export { type CommandReader, commandReaders } from "./command-readers.ts";
export { type CompactionWatcher, compactionWatchers } from "./compaction-watchers.ts";
export { costOf } from "./cost.ts";
export { type ForeignRule, foreignRules } from "./foreign-rules.ts";
export { Frames } from "./frames.ts";
export { type GitHead, readGitHead } from "./git-head.ts";
export { type AskGit, inertGit, inertLauncher } from "./inert-git.ts";
export { type Job, JobBoard, type JobRequest } from "./job-board.ts";
export { jsonOrText } from "./json-or-text.ts";
export { modelFor } from "./model-names.ts";
export { type AgentFile, type AgentLibrary, agentLibraries } from "./named-agents.ts";
export { changedInWorktree, obeysItsFolder, type Program, scriptsNamedBy } from "./named-scripts.ts";
export { OutputEnds } from "./output-ends.ts";
export { eachPaced, type Pace, paced, pacer } from "./pace.ts";
export {
  formatPatch,
  type Hunk,
  type HunkLine,
  type Operation,
  parsePatch,
  type Section,
  sectionsOf,
} from "./patch-format.ts";
export { isAlive, isFolder, isThere } from "./presence.ts";
export { probe } from "./probe.ts";
export { type RuleJudge, ruleJudges } from "./rule-judges.ts";
export { findingOf, type Shortfall, tellShortfalls } from "./shortfalls.ts";
export { outermostProject } from "./submodules.ts";
export { counterpart, type Lease, type WorktreeLender, worktreeLenders } from "./worktrees.ts";
