import * as l10n from "@vscode/l10n";

/** In the user's language. Any other tool goes by the name that the model used. */
export function toolName(tool: string): string {
  const names = new Map([
    ["read_file", l10n.t("read_file")],
    ["list_dir", l10n.t("list_dir")],
    ["search", l10n.t("search")],
    ["edit_file", l10n.t("edit_file")],
    ["write_file", l10n.t("write_file")],
    ["run_command", l10n.t("run_command")],
    ["recall", l10n.t("recall")],
    ["delegate", l10n.t("delegate")],
    ["set_stage", l10n.t("set_stage")],
    ["skill", l10n.t("skill")],
    ["mcp", l10n.t("mcp")],
  ]);
  return names.get(tool) ?? tool;
}
