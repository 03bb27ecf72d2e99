// What the panel needs of the text editors: the file in front, the theme's colours, and opening or inserting code.
import * as vscode from "vscode";
import type { Conversation } from "../../conversation/conversation.ts";
import { splitRange } from "../../agent/session/mentions.ts";
import { locateFiles } from "./paths.ts";
import { readTokenColours } from "./token-colours.ts";
import type { ActiveFile } from "../../agent/session/input.ts";
import { findPathWithin } from "../../files/real-path.ts";
import { isHelperTab } from "../files/helper-tabs.ts";

interface Manifest {
  contributes?: { themes?: { id?: string; label?: string; path: string }[] };
}

/**
 * Empty where the theme's file is out of reach, as in a remote window. The page then uses the editor's default colours.
 */
export async function loadThemeColours(name: string): Promise<Record<string, string>> {
  for (const { packageJSON, extensionUri } of vscode.extensions.all) {
    const theme = (packageJSON as Manifest).contributes?.themes?.find(({ id, label }) => (id ?? label) === name);
    if (theme) return readTokenColours(vscode.Uri.joinPath(extensionUri, theme.path).fsPath).catch(() => ({}));
  }
  return {};
}

/** `place` is a path, with or without `:line` or `:first-last`. */
export async function openPlace(roots: string[], conversation: Conversation | undefined, place: string): Promise<void> {
  const { path, range } = splitRange(place);
  const [file] = await locateFiles(roots, conversation?.events ?? [], [path]);
  if (file === undefined) throw new Error(vscode.l10n.t("{0} no longer exists.", path));
  const selection =
    range && new vscode.Range(range.first - 1, 0, range.last > range.first ? range.last : range.first - 1, 0);
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(file), { selection });
}

/** Puts the text in place of the selection, as one edit that Undo takes back. */
export async function insertAtCursor(text: string): Promise<void> {
  const editor = findEditor(({ document }) => ["file", "untitled"].includes(document.uri.scheme));
  if (!editor) throw new Error(vscode.l10n.t("Open a file and put the cursor where the code should go."));
  await editor.insertSnippet(new vscode.SnippetString().appendText(text));
  await vscode.window.showTextDocument(editor.document, editor.viewColumn);
}

/** The file in the active editor, with the selected lines. */
export function findActiveFile(worktree?: string): ActiveFile | undefined {
  const editor = findEditor(({ document: { uri } }) => uri.scheme === "file" && !isHelperTab(uri));
  if (!editor) return undefined;
  const { document, selection } = editor;
  const isInWorktree = worktree !== undefined && findPathWithin(worktree, document.uri.fsPath) !== undefined;
  if (!isInWorktree && !vscode.workspace.getWorkspaceFolder(document.uri)) return undefined;
  return { path: document.uri.fsPath, range: selection.isEmpty ? undefined : toLineRange(selection) };
}

export function onDidChangeActiveFile(listener: () => void): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(listener),
    vscode.window.onDidChangeVisibleTextEditors(listener),
    vscode.window.onDidChangeTextEditorSelection(listener),
  );
}

/** Prefers the active editor to the other visible ones. None is active while the panel fills an editor tab. */
export function findEditor(fits: (editor: vscode.TextEditor) => boolean): vscode.TextEditor | undefined {
  return [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find((editor) => editor && fits(editor));
}

/** A selection of whole lines ends at the start of the next one. */
export function toLineRange({ start, end }: vscode.Range): { first: number; last: number } {
  return { first: start.line + 1, last: end.character === 0 ? end.line : end.line + 1 };
}
