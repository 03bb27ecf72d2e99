// Puts our tool calls in Claude Code's terms, which are what existing hooks match and read.
import { relative, sep } from "node:path";
import picomatch from "picomatch";
import { isWebAddress } from "../../context/index.ts";
import { describeCall, readArguments } from "../../conversation/calls.ts";
import type { ToolCall } from "../../conversation/content.ts";
import { TOOL } from "../../conversation/tool-names.ts";
import { isRecord } from "../../json.ts";
import type { Hook } from "./config.ts";

/** Our edit tool covers all three of these tools, so a hook that matches any of them applies to it. */
export const EDIT_NAMES = ["Edit", "Write", "MultiEdit"];
const NAMES: Record<string, string[]> = {
  [TOOL.command]: ["Bash"],
  [TOOL.search]: ["Grep"],
  [TOOL.list]: ["Glob", "LS"],
  [TOOL.delegate]: ["Task", "Agent"],
  [TOOL.ask]: ["AskUserQuestion"],
  [TOOL.checklist]: ["TodoWrite"],
  [TOOL.skill]: ["Skill"],
};

export interface ToolUse {
  /** The names that a matcher may use for the tool. The hook is told the first. */
  names: string[];
  input: Record<string, unknown>;
}

/** A call that reads or edits several files is one use for each. `locate` gives a file's absolute path. */
export async function listToolUses(call: ToolCall, locate: (path: string) => Promise<string>): Promise<ToolUse[]> {
  const args = readArguments(call);
  const { kind, paths } = describeCall(call);
  if (kind !== "read" && kind !== "edit") {
    const mcp = call.name === TOOL.mcp && typeof args.call === "string" && `mcp__${args.call.replace("/", "__")}`;
    if (mcp) return [{ names: [mcp], input: isRecord(args.arguments) ? args.arguments : {} }];
    return [{ names: [...(NAMES[call.name] ?? []), call.name], input: args }];
  }
  const uses = paths.map(async (path): Promise<ToolUse> => {
    if (isWebAddress(path)) return { names: ["WebFetch"], input: { url: path } };
    const file_path = await locate(path);
    if (kind === "read") return { names: ["Read", call.name], input: { file_path } };
    if (call.name === TOOL.write)
      return { names: ["Write", ...EDIT_NAMES, call.name], input: { file_path, content: args.content } };
    const edits = [args.edits]
      .flat()
      .filter(isRecord)
      .filter((edit) => edit.path === path);
    const join = (field: string): string =>
      edits
        .map((edit) => edit[field])
        .filter((text) => typeof text === "string")
        .join("\n");
    return {
      names: [...EDIT_NAMES, call.name],
      input: { file_path, old_string: join("old_string"), new_string: join("new_string"), edits },
    };
  });
  return Promise.all(uses);
}

export function isMatch({ tools, condition }: Hook, { names, input }: ToolUse, project: string): boolean {
  if (!names.some((name) => tools.test(name))) return false;
  const [, tool, pattern] = /^(\w+)(?:\((.*)\))?$/s.exec(condition ?? "") ?? [];
  if (tool === undefined) return true;
  if (!names.includes(tool) || !pattern) return names.includes(tool);
  if (typeof input.file_path === "string") {
    const path = relative(project, input.file_path).replaceAll(sep, "/");
    return picomatch.isMatch(path, pattern.replace(/^\.?\//, ""), { dot: true, basename: !pattern.includes("/") });
  }
  // The words before the first star may stand anywhere in a compound command.
  return typeof input.command !== "string" || input.command.includes(pattern.split(/:?\*/, 1)[0]?.trim() ?? "");
}
