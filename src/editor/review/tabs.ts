import * as l10n from "@vscode/l10n";
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Choice } from "../../protocol.ts";
import { addressesOf, ReviewDocuments, reviewIdOf } from "./documents.ts";
import type { Review } from "./review.ts";

/** After so long without a key or a click in it, an editor no longer counts as in use. */
const IDLE_MS = 30_000;

/** Reviews in the editor's diff views, and the commands that act on the one in front. */
export class ReviewTabs {
  readonly #documents = new ReviewDocuments();
  #lastUsedAt = -Infinity;

  register(): vscode.Disposable {
    const { tabGroups } = vscode.window;
    return vscode.Disposable.from(
      this.#documents.register(),
      vscode.window.onDidChangeTextEditorSelection(({ kind, textEditor }) => {
        if (kind !== undefined && !reviewIdOf(textEditor.document.uri)) this.#lastUsedAt = Date.now();
      }),
      tabGroups.onDidChangeTabs(() => this.#tellMenus()),
      tabGroups.onDidChangeTabGroups(() => this.#tellMenus()),
    );
  }

  async show(review: Review): Promise<void> {
    this.#documents.add(review);
    const addresses = addressesOf(review);
    const [first] = addresses;
    if (first && addresses.length === 1) {
      const [file, before, after] = first;
      const name = basename(file.fsPath);
      const title = review.isApplied ? l10n.t("{0} (changed)", name) : l10n.t("{0} (proposed edit)", name);
      const options = { preview: false, preserveFocus: true, viewColumn: this.#column() };
      await vscode.commands.executeCommand("vscode.diff", before, after, title, options);
    } else {
      await this.#closeTabs(review);
      const title = review.isApplied ? l10n.t("Changes of this run") : l10n.t("Proposed edits");
      await vscode.commands.executeCommand("vscode.changes", title, addresses);
    }
    // It may have been answered while its tab was opening.
    if (!this.#documents.reviewOf(review.id)) await this.#closeTabs(review);
  }

  async close(review: Review): Promise<void> {
    this.#documents.remove(review);
    await this.#closeTabs(review);
  }

  async keepRest(uri?: vscode.Uri): Promise<void> {
    await this.#inFront(uri)?.choose({}, "kept");
  }

  async dropRest(uri?: vscode.Uri): Promise<void> {
    const review = this.#inFront(uri);
    if (review && !review.isApplied && !review.has("kept")) {
      const reason = await vscode.window.showInputBox({
        title: l10n.t("Reject the edit to {0}", review.files.map(({ change }) => change.path).join(", ")),
        prompt: l10n.t("Tell the agent why, or leave it empty."),
      });
      if (reason === undefined) return;
      review.reason = reason.trim() || undefined;
    }
    await review?.choose({}, "dropped");
  }

  /** Decides the hunk at or after the cursor, and shows the file's next one. */
  async chooseAtCursor(choice: Choice): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const found = editor && this.#documents.fileAt(editor.document.uri);
    if (!editor || !found) throw new Error(l10n.t("Click into the change that you mean first."));
    const { review, file, index } = found;
    const open = file.openHunks();
    const { line } = editor.selection.active;
    const meant = open.find(({ from, to }) => line < to || line === from) ?? open.at(-1);
    if (!meant) return;
    await review.choose({ file: index, hunk: meant.hunk }, choice);
    const next = file.openHunks().find(({ hunk }) => hunk > meant.hunk) ?? file.openHunks()[0];
    if (!next) return;
    editor.selection = new vscode.Selection(next.from, 0, next.from, 0);
    editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  async #closeTabs({ id }: Review): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter((tab) => reviewIn(tab) === id);
    // The user may close a tab at the same moment.
    await vscode.window.tabGroups.close(tabs, true).then(undefined, () => undefined);
  }

  /** In the active group the diff would cover the user's work, and swallow what they type. */
  #column(): vscode.ViewColumn {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (!tab || reviewIn(tab)) return vscode.ViewColumn.Active;
    const isIdle = tab.input instanceof vscode.TabInputText && !tab.isDirty && Date.now() - this.#lastUsedAt > IDLE_MS;
    return isIdle ? vscode.ViewColumn.Active : vscode.ViewColumn.Beside;
  }

  #inFront(uri?: vscode.Uri): Review | undefined {
    return this.#documents.reviewOf(reviewIdOf(uri) ?? reviewIn(vscode.window.tabGroups.activeTabGroup.activeTab));
  }

  #tellMenus(): void {
    const review = this.#inFront();
    void vscode.commands.executeCommand(
      "setContext",
      "tokenfold.review",
      review && (review.isApplied ? "applied" : "proposed"),
    );
  }
}

function reviewIn(tab?: vscode.Tab): string | undefined {
  // The API has no type yet for the input of a multi-file diff, which lists its files so.
  const input = tab?.input as { modified?: vscode.Uri; textDiffs?: vscode.TabInputTextDiff[] } | undefined;
  return reviewIdOf(input?.modified ?? input?.textDiffs?.[0]?.modified);
}
