import * as l10n from "@vscode/l10n";
import { basename } from "node:path";
import * as vscode from "vscode";
import type { ReviewChoice } from "../../protocol.ts";
import { sumBy } from "../../sum.ts";
import { listAddresses, readReviewId, ReviewDocuments } from "./documents.ts";
import type { Review } from "../../changes/review.ts";

/** After so long without a key or a click in it, an editor no longer counts as in use. */
const IDLE_MS = 30_000;
/** The editor compares anew 200 ms after a text has changed, and does not say when it is done. */
const REDRAW_MS = 300;

/** Reviews in the editor's diff views, and the commands that act on the one in front. */
export class ReviewTabs {
  readonly #documents = new ReviewDocuments();
  #lastUsedAt = -Infinity;
  #isMoving = false;

  register(): vscode.Disposable {
    const { tabGroups } = vscode.window;
    return vscode.Disposable.from(
      this.#documents.register(),
      vscode.window.onDidChangeTextEditorSelection(({ kind, textEditor }) => {
        if (kind !== undefined && !readReviewId(textEditor.document.uri)) this.#lastUsedAt = Date.now();
      }),
      tabGroups.onDidChangeTabs(() => this.#updateMenuContext()),
      tabGroups.onDidChangeTabGroups(() => this.#updateMenuContext()),
    );
  }

  async show(review: Review): Promise<void> {
    this.#documents.add(review);
    const addresses = listAddresses(review);
    const [first] = addresses;
    if (first && addresses.length === 1) {
      const [file, before, after] = first;
      const name = basename(file.fsPath);
      const title = review.isApplied ? l10n.t("{0} (changed)", name) : l10n.t("{0} (proposed edit)", name);
      const options = { preview: false, preserveFocus: true, viewColumn: this.#chooseColumn() };
      await vscode.commands.executeCommand("vscode.diff", before, after, title, options);
    } else {
      await this.#closeTabs(review);
      const title = review.isApplied ? l10n.t("Changes to review") : l10n.t("Proposed edits");
      await vscode.commands.executeCommand("vscode.changes", title, addresses);
    }
    // It may have been answered while its tab was opening.
    if (!this.#documents.findReview(review.id)) await this.#closeTabs(review);
  }

  async close(review: Review): Promise<void> {
    this.#documents.remove(review);
    await this.#closeTabs(review);
  }

  async keepRest(uri?: vscode.Uri): Promise<void> {
    await this.#findInFront(uri)?.choose({}, "kept");
  }

  async dropRest(uri?: vscode.Uri): Promise<void> {
    const review = this.#findInFront(uri);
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

  /** Decides the hunk at or after the cursor, if its file has one left, and shows the review's next one. */
  async chooseAtCursor(choice: ReviewChoice): Promise<void> {
    // A key press while the cursor is still moving would decide a hunk that the user has not seen.
    if (this.#isMoving) return;
    const found = this.#findAtCursor();
    if (!found) throw new Error(l10n.t("Click into the change that you mean first."));
    const { editor, review, file, index } = found;
    const open = file.openHunks();
    const { line } = editor.selection.active;
    const target = open.find(({ from, to }) => line < to || line === from) ?? open.at(-1);
    this.#isMoving = true;
    try {
      if (target) await review.choose({ file: index, hunk: target.hunk }, choice);
      const next = file.openHunks().find(({ hunk }) => target && hunk > target.hunk) ?? file.openHunks()[0];
      if (next) moveCursor(editor, next.from);
      else await this.#showNextFile(review);
    } finally {
      this.#isMoving = false;
    }
  }

  /** Repeats VS Code's "next change" until it reaches an open hunk. Nothing else moves a multi-file diff's focus. */
  async #showNextFile(review: Review): Promise<void> {
    const stops = sumBy(review.files, ({ hunks }) => hunks.length + 1);
    for (let step = 0; step < stops && review.has("open"); step++) {
      await waitForRedraw(review);
      if (this.#findInFront() !== review) return;
      await vscode.commands.executeCommand("multiDiffEditor.goToNextChange");
      const found = this.#findAtCursor();
      const [first] = found?.file.openHunks() ?? [];
      if (found && first) return moveCursor(found.editor, first.from);
    }
  }

  #findAtCursor(): (ReturnType<ReviewDocuments["findFile"]> & { editor: vscode.TextEditor }) | undefined {
    const editor = vscode.window.activeTextEditor;
    const found = editor && this.#documents.findFile(editor.document.uri);
    return found && { ...found, editor };
  }

  async #closeTabs({ id }: Review): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter((tab) => findTabReview(tab) === id);
    // The user may close a tab at the same moment.
    await vscode.window.tabGroups.close(tabs, true).then(undefined, () => undefined);
  }

  /** In the active group the diff would cover the user's work, and swallow what they type. */
  #chooseColumn(): vscode.ViewColumn {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (!tab || findTabReview(tab)) return vscode.ViewColumn.Active;
    const isIdle = tab.input instanceof vscode.TabInputText && !tab.isDirty && Date.now() - this.#lastUsedAt > IDLE_MS;
    return isIdle ? vscode.ViewColumn.Active : vscode.ViewColumn.Beside;
  }

  #findInFront(uri?: vscode.Uri): Review | undefined {
    return this.#documents.findReview(
      readReviewId(uri) ?? findTabReview(vscode.window.tabGroups.activeTabGroup.activeTab),
    );
  }

  #updateMenuContext(): void {
    const review = this.#findInFront();
    void vscode.commands.executeCommand(
      "setContext",
      "tokenfold.review",
      review && (review.isApplied ? "applied" : "proposed"),
    );
  }
}

/** Waits until the diff has settled. A decided file shrinks, which would scroll the next hunk out of view. */
function waitForRedraw({ id }: Review): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      watch.dispose();
      resolve();
    }, REDRAW_MS);
    const postpone = ({ document }: { document: vscode.TextDocument }): void => {
      if (readReviewId(document.uri) === id) timer.refresh();
    };
    const watch = vscode.Disposable.from(
      vscode.workspace.onDidChangeTextDocument(postpone),
      vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => postpone(textEditor)),
    );
  });
}

function moveCursor(editor: vscode.TextEditor, line: number): void {
  editor.selection = new vscode.Selection(line, 0, line, 0);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

function findTabReview(tab?: vscode.Tab): string | undefined {
  // The API has no type yet for a multi-file diff's input, which lists its files in `textDiffs`.
  const input = tab?.input as { modified?: vscode.Uri; textDiffs?: vscode.TabInputTextDiff[] } | undefined;
  return readReviewId(input?.modified ?? input?.textDiffs?.[0]?.modified);
}
