import * as l10n from "@vscode/l10n";
import { stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import * as vscode from "vscode";
import { FixableError } from "./report.ts";

export function workspaceRoots(): string[] {
  const folders = vscode.workspace.workspaceFolders ?? [];
  return folders.filter(({ uri }) => uri.scheme === "file").map(({ uri }) => uri.fsPath);
}

/** The file or folder that goes by a name: from the first root, under the name of another, or in full. */
export async function findFile(roots: string[], name: string): Promise<string | undefined> {
  const [head, ...rest] = name.split("/");
  const named = roots.length > 1 ? roots.find((root) => basename(root) === head) : undefined;
  const root = named ?? roots[0];
  if (root === undefined || name === "") return undefined;
  const path = resolve(root, named ? rest.join("/") : name);
  return stat(path).then(
    () => path,
    () => undefined,
  );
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
