import * as vscode from "vscode";

const WIDENED = "widenedSideBar";
/** Each adds 60 pixels to the 300 that the side bar starts with. */
const WIDENING_STEPS = 3;

/** Puts Tokenfold in front, alone, in a window that was opened only to try it. */
export async function arrangeFirstWindow(state: vscode.Memento): Promise<void> {
  const { commands, window } = vscode;
  // The editor's own chat box, and its welcome page, which is a tab of no known kind.
  await commands.executeCommand("workbench.action.closeAuxiliaryBar");
  await window.tabGroups.close(window.tabGroups.all.flatMap(({ tabs }) => tabs).filter(({ input }) => !input));
  const [folder] = vscode.workspace.workspaceFolders ?? [];
  if (folder) await window.showTextDocument(vscode.Uri.joinPath(folder.uri, "README.md"));
  // The editor remembers the width, so that it would grow with every start.
  if (!state.get(WIDENED)) {
    await state.update(WIDENED, true);
    await commands.executeCommand("workbench.view.explorer");
    for (let step = 0; step < WIDENING_STEPS; step++)
      await commands.executeCommand("workbench.action.increaseViewSize");
  }
  await commands.executeCommand("tokenfold.panel.focus");
}
