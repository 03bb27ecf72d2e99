import * as l10n from "@vscode/l10n";
import { TOOL } from "../conversation/tool-names.ts";

/** Names a built-in tool in the user's language. Any other tool goes by the name that the model used. */
export function nameTool(tool: string): string {
  const names = new Map<string, string>([
    [TOOL.read, l10n.t("read_file")],
    [TOOL.list, l10n.t("list_dir")],
    [TOOL.search, l10n.t("search")],
    [TOOL.edit, l10n.t("edit_file")],
    [TOOL.write, l10n.t("write_file")],
    [TOOL.rename, l10n.t("rename")],
    [TOOL.command, l10n.t("run_command")],
    [TOOL.recall, l10n.t("recall")],
    [TOOL.delegate, l10n.t("delegate")],
    [TOOL.ask, l10n.t("ask")],
    [TOOL.checklist, l10n.t("checklist")],
    [TOOL.stage, l10n.t("set_stage")],
    [TOOL.skill, l10n.t("skill")],
    ["mcp", l10n.t("mcp")],
  ]);
  return names.get(tool) ?? tool;
}
