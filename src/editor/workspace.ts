import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import { FixableError } from "./report.ts";

export function listWorkspaceRoots(): string[] {
  const folders = vscode.workspace.workspaceFolders ?? [];
  return folders.filter(({ uri }) => uri.scheme === "file").map(({ uri }) => uri.fsPath);
}

export function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  throw new FixableError(
    l10n.t(
      "Tokenfold does not run in Restricted Mode, because it edits files and runs commands. Trust this workspace first.",
    ),
    l10n.t("Manage Workspace Trust"),
    "workbench.trust.manage",
  );
}

export function requireFolder(roots: string[]): void {
  if (roots.length > 0) return;
  throw new FixableError(
    l10n.t("No folder is open. Open your project's folder: Tokenfold works on the files in it."),
    l10n.t("Open Folder"),
    "workbench.action.files.openFolder",
  );
}
