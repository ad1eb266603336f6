// `clai/screentracker`: another program's screen as a conversation. docs/other-terminals.md is its manual.
export { AGENTS, type Agent, agentOfType, guessAgent } from "./agents.ts";
export type { BoxRemover } from "./boxes.ts";
export { diffScreens } from "./diff.ts";
export { formatMessage, removeEcho, showsInputBox } from "./format.ts";
export type { AgentIO, Clock, ScreenDetail } from "./io.ts";
export { loadState, type Message, type SavedState, saveState } from "./state.ts";
export { startTerminal, type Terminal, type TerminalOptions } from "./terminal.ts";
export {
  DEFAULT_STABLE_MS,
  type Problem,
  type Status,
  Tracker,
  type TrackerEvent,
  type TrackerOptions,
} from "./tracker.ts";
export { SendError } from "./typing.ts";
