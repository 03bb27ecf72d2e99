import * as vscode from "vscode";
import type { ActiveFile } from "../../agent/session/input.ts";
import { isHelperTab } from "../files/helper-tabs.ts";
import { toLineRange } from "./mentions.ts";

/** The saved file in front, with the selected lines. No text editor is active while the panel fills an editor tab. */
export function findActiveFile(): ActiveFile | undefined {
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  const editor = editors.find((each) => each?.document.uri.scheme === "file" && !isHelperTab(each.document.uri));
  if (!editor || !vscode.workspace.getWorkspaceFolder(editor.document.uri)) return undefined;
  const { document, selection } = editor;
  return { path: document.uri.fsPath, range: selection.isEmpty ? undefined : toLineRange(selection) };
}

export function onDidChangeActiveFile(listener: () => void): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(listener),
    vscode.window.onDidChangeVisibleTextEditors(listener),
    vscode.window.onDidChangeTextEditorSelection(listener),
  );
}
