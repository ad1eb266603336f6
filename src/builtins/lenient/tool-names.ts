import { bare, onlyMatch } from "./spelling.ts";

/** Each of our tools, then what other agents call it. */
const SAME_TOOL = [
  "shell bash sh exec exec_command shell_command run_command run_shell_command run_terminal_cmd execute_command " +
    "execute_bash run_in_terminal terminal container.exec local_shell",
  "shell_output bash_output task_output",
  "read_file read view view_file open_file cat",
  "write_file write write_to_file create_file",
  "edit_file edit multi_edit str_replace replace search_replace replace_in_file replace_string_in_file",
  "apply_patch patch",
  "grep rg ripgrep grep_search grep_files search_files search_file_content",
  "list_files glob find find_files ls list list_dir list_directory print_tree",
  "web_fetch fetch fetch_url",
  "web_search search_web google_web_search",
  "update_plan todo_write write_todos",
  "ask_user ask_user_question request_user_input question",
  "present_plan exit_plan_mode",
  "delegate task agent",
];

/** The tool that a model means by a name, if exactly one fits. */
export function toolNamed(sent: string, tools: readonly string[]): string | undefined {
  const name = withoutTemplate(sent);
  return tools.includes(name) ? name : (onlyMatch(name, tools, SAME_TOOL) ?? onlyMcpMatch(name, tools));
}

/**
 * Other agents call `mcp__github__get_issue` `github.get_issue`, and a server's own texts call it `get_issue`.
 * One word alone, such as `search`, says too little of whose tool is meant.
 */
function onlyMcpMatch(name: string, tools: readonly string[]): string | undefined {
  const matches = tools.filter((tool) => {
    const [, server, own = ""] = /^mcp__(.+?)__(.+)$/.exec(tool) ?? [];
    if (!server) return false;
    return bare(name) === bare(server + own) || (bare(name) === bare(own) && /[_-]/.test(own));
  });
  return matches.length === 1 ? matches[0] : undefined;
}

/** A server that parses its model's template badly leaves pieces of that around the name. */
export function withoutTemplate(name: string): string {
  return name
    .replace(/<.*/s, "")
    .trim()
    .replace(/^(functions?|tools?|default_api|repo_browser)[.:]/, "")
    .replace(/(:\d+|\(\))$/, "");
}
