import { parseJson } from "../json.ts";
import { analyseCommand } from "../shell/analysis.ts";
import type { Source } from "../conversation/content.ts";
import type { Stage } from "../conversation/measures.ts";
import type { RecordedCall } from "./recorded.ts";

type Kind = "read" | "search" | "list" | "edit" | "command" | "report";

/** Other agents' tools, in lower case. A tool that is not here is of kind `other`. */
const TOOLS: Record<Kind, string> = {
  read: "read read_file readfile view view_file open open_file cat",
  search: "grep rg search search_files grep_search search_file_content codebase_search",
  list: "glob ls list list_dir list_files list_directory find file_search",
  edit: `edit multiedit edit_file notebookedit str_replace replace insert apply_patch patch
    write write_file write_to_file create create_file replace_in_file replace_string_in_file`,
  command: `bash shell powershell exec exec_command shell_command local_shell execute_bash
    execute_command run_command run_shell_command run_in_terminal terminal`,
  report: "task agent delegate",
};
/** These tools wait for the command that was started last. */
const WAITING_TOOLS = ["wait", "write_stdin", "bashoutput", "read_bash"];
/** These tools name the real operation in their `command` argument. */
const MULTIPLEXERS = ["str_replace_editor", "str_replace_based_edit_tool", "text_editor", "file_editor"];
const ARGUMENTS = {
  path: ["path", "file_path", "filePath", "notebook_path", "target_file", "absolute_path", "file"],
  command: ["command", "cmd", "input"],
  offset: ["offset", "start_line", "startLine", "view_range"],
  limit: ["limit", "end_line", "endLine"],
  pattern: ["pattern", "query", "regex"],
};

const KINDS = new Map(
  Object.entries(TOOLS).flatMap(([kind, names]) => names.split(/\s+/).map((name) => [name, kind as Kind])),
);
const PATCHED_FILE = /\*\*\* (?:Update|Add|Delete) File: (.+?)(?=\n|\\n|$)/g;
/** A shell command inside a script that calls tools. */
const SCRIPTED_COMMAND = /\bcmd"?\s*:\s*(?:("(?:\\.|[^"\\])*")|`([^`]*)`)/g;

/** What a recorded call's result is. `previous` is the last command's source, for calls that wait for it. */
export function classifyCall(call: RecordedCall, previous?: Source): Source {
  const args = parseJson(call.arguments);
  const argument = (name: keyof typeof ARGUMENTS): unknown =>
    ARGUMENTS[name]
      .map((key) => (args as Record<string, unknown> | null | undefined)?.[key])
      .find((value) => value !== undefined && value !== null);
  const text = (name: keyof typeof ARGUMENTS): string => [argument(name) ?? []].flat().filter(isString).at(-1) ?? "";
  const name = call.name.toLowerCase();
  const kind = KINDS.get(MULTIPLEXERS.includes(name) ? text("command") : name);
  const patched = [...call.arguments.matchAll(PATCHED_FILE)].map(([, path = ""]) => path.replace(/\\+$/, ""));
  if (patched.length > 0 && (kind === "edit" || kind === "command")) return { kind: "edit", paths: patched };
  if (WAITING_TOOLS.includes(name) || /\btools\.write_stdin\(/.test(call.arguments))
    return previous ?? { kind: "other" };
  switch (kind) {
    case "read": {
      const firstLine = Math.max(1, Number([argument("offset")].flat()[0]) || 1);
      return { kind, path: text("path"), firstLine, ranged: (argument("offset") ?? argument("limit")) !== undefined };
    }
    case "edit":
      return { kind, paths: [text("path")] };
    case "command":
      return { kind, command: extractShellCommands(text("command")) };
    case "search":
      return { kind, pattern: text("pattern") };
    case "list":
      return { kind };
    case "report":
      return { kind, agents: [] };
    case undefined:
      return { kind: "other" };
  }
}

/** Infers a turn's stage from its results. Undefined where they do not show one. */
export function inferStage(sources: Source[]): Stage | undefined {
  const kinds = sources.map((source) =>
    source.kind === "command" ? analyseCommand(source.command).kind : source.kind,
  );
  if (kinds.includes("test")) return "test";
  if (kinds.includes("edit")) return "edit";
  return kinds.some((kind) => ["read", "file", "search", "list"].includes(kind)) ? "explore" : undefined;
}

function extractShellCommands(text: string): string {
  const commands = [...text.matchAll(SCRIPTED_COMMAND)].map(([, quoted, raw]) => raw ?? parseJson(quoted ?? ""));
  return commands.filter(isString).join("\n") || text;
}

function isString(value: unknown): value is string {
  return typeof value === "string";
}
