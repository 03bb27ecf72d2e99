// Language servers check only files that are in a tab, so an edited file gets a helper tab: one that the user did
// not ask for.
import * as vscode from "vscode";

const MAX_HELPER_TABS = 8;

/** The URIs of the helper tabs, oldest first. */
const helpers = new Set<string>();

/** A helper tab comes to the front if no other tab is open, but the user is not looking at it by choice. */
export function isHelperTab(uri: vscode.Uri): boolean {
  return helpers.has(uri.toString());
}

/** A helper tab becomes the user's own once they switch to it from another file, or move the cursor in it. */
export function watchHelperTabs(): vscode.Disposable {
  let previous = vscode.window.activeTextEditor?.document.uri;
  return vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor((editor) => {
      if (!editor) return;
      const { uri } = editor.document;
      if (previous && previous.toString() !== uri.toString() && isInTab(previous)) helpers.delete(uri.toString());
      previous = uri;
    }),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }) => {
      if (kind !== undefined) helpers.delete(textEditor.document.uri.toString());
    }),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const { input } of closed) if (input instanceof vscode.TabInputText) helpers.delete(input.uri.toString());
    }),
  );
}

/** Opens it in the background, and not as a preview, which would replace the user's preview or another helper tab. */
export async function openHelperTab(uri: vscode.Uri): Promise<void> {
  helpers.add(uri.toString());
  await vscode.commands.executeCommand("vscode.open", uri, { background: true, preserveFocus: true, preview: false });
}

/** The editor gives a document a tab once it is unsaved. If `work` causes that, it is a helper tab too. */
export async function withHelperTab<T>(uri: vscode.Uri, work: () => Promise<T>): Promise<T> {
  if (isInTab(uri)) return work();
  helpers.add(uri.toString());
  const result = await work();
  if (!mayHaveHelperTab(uri)) await closeUnused(findTabs(uri.toString()));
  return result;
}

/** A worktree's file gets none: it would look like the project's own, and the user would edit the wrong copy. */
export function mayHaveHelperTab(uri: vscode.Uri): boolean {
  return vscode.workspace.getWorkspaceFolder(uri) !== undefined;
}

export async function closeOldHelperTabs(): Promise<void> {
  const old = [...helpers].slice(0, -MAX_HELPER_TABS);
  for (const address of old) helpers.delete(address);
  await closeUnused(old.flatMap(findTabs).filter(({ isActive }) => !isActive));
}

async function closeUnused(tabs: vscode.Tab[]): Promise<void> {
  const unused = tabs.filter(({ isDirty, isPinned }) => !isDirty && !isPinned);
  // The user may close one at the same moment.
  if (unused.length > 0) await vscode.window.tabGroups.close(unused, true).then(undefined, () => undefined);
}

export function isInTab(uri: vscode.Uri): boolean {
  return findTabs(uri.toString()).length > 0;
}

function findTabs(address: string): vscode.Tab[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === address);
}
