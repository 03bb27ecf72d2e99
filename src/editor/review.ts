import * as l10n from "@vscode/l10n";
import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Approval, Verdict } from "../agent/calls/approval.ts";

type Edit = Extract<Approval, { kind: "edit" }>;

const SCHEME = "tokenfold-review";
/** After so long without a key or a click in it, an editor no longer counts as in use. */
const IDLE_MS = 30_000;

interface Review {
  edit: Edit;
  verdict: Promise<Verdict>;
  answer(verdict: Verdict): void;
}

/** Edits that wait for the user's word in the diff view. A document's query names its review. */
export class Reviews implements vscode.TextDocumentContentProvider {
  readonly #pending = new Map<string, Review>();
  #lastUsedAt = -Infinity;

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.window.onDidChangeTextEditorSelection(({ kind, textEditor }) => {
        if (kind !== undefined && textEditor.document.uri.scheme !== SCHEME) this.#lastUsedAt = Date.now();
      }),
    );
  }

  provideTextDocumentContent({ query, fragment }: vscode.Uri): string {
    const edit = this.#pending.get(query)?.edit.files[0];
    return (fragment === "before" ? edit?.before : edit?.after) ?? "";
  }

  async review(edit: Edit, signal: AbortSignal): Promise<Verdict> {
    if (signal.aborted) return { allow: false };
    const [id, review] = [...this.#pending].find(([, pending]) => pending.edit === edit) ?? this.#add(edit);
    signal.addEventListener("abort", () => review.answer({ allow: false }), { once: true });

    const side = (fragment: string): vscode.Uri =>
      vscode.Uri.from({
        scheme: SCHEME,
        path: vscode.Uri.file(edit.files[0]?.absolutePath ?? "").path,
        query: id,
        fragment,
      });
    const title = l10n.t("{0} (proposed edit)", basename(edit.files[0]?.path ?? ""));
    const options = { preview: false, preserveFocus: true, viewColumn: this.#column() };
    await vscode.commands.executeCommand("vscode.diff", side("before"), side("after"), title, options);

    const verdict = await review.verdict;
    this.#pending.delete(id);
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter((tab) => reviewIn(tab) === id);
    // The user may close a tab at the same moment, and their verdict counts either way.
    await vscode.window.tabGroups.close(tabs, true).then(undefined, () => undefined);
    return verdict;
  }

  accept(uri?: vscode.Uri): void {
    this.#shown(uri)?.answer({ allow: true });
  }

  async reject(uri?: vscode.Uri): Promise<void> {
    const review = this.#shown(uri);
    if (!review) return;
    const reason = await vscode.window.showInputBox({
      title: l10n.t("Reject the edit to {0}", review.edit.files.map(({ path }) => path).join(", ")),
      prompt: l10n.t("Tell the agent why, or leave it empty."),
    });
    if (reason !== undefined) review.answer({ allow: false, reason: reason.trim() || undefined });
  }

  /** In the active group the diff would cover the user's work, and swallow what they type. */
  #column(): vscode.ViewColumn {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (!tab || reviewIn(tab)) return vscode.ViewColumn.Active;
    const isIdle = tab.input instanceof vscode.TabInputText && !tab.isDirty && Date.now() - this.#lastUsedAt > IDLE_MS;
    return isIdle ? vscode.ViewColumn.Active : vscode.ViewColumn.Beside;
  }

  #add(edit: Edit): [string, Review] {
    // Tabs outlast a window reload, and must not answer for a later edit.
    const id = randomUUID();
    let answer: Review["answer"] = () => undefined;
    const verdict = new Promise<Verdict>((resolve) => (answer = resolve));
    const review = { edit, verdict, answer };
    this.#pending.set(id, review);
    return [id, review];
  }

  #shown(uri?: vscode.Uri): Review | undefined {
    return this.#pending.get(uri?.query ?? reviewIn(vscode.window.tabGroups.activeTabGroup.activeTab) ?? "");
  }
}

function reviewIn(tab?: vscode.Tab): string | undefined {
  const input = tab?.input;
  return input instanceof vscode.TabInputTextDiff && input.modified.scheme === SCHEME
    ? input.modified.query
    : undefined;
}
