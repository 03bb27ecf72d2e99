import { basename, join } from "node:path";
import * as vscode from "vscode";
import { applyChanges } from "../../compare/apply.ts";
import { formatChanges, nameChange } from "../../compare/changes.ts";
import { type Comparison, labelSide, nameTrial, SIDES, type Trial } from "../../compare/comparison.ts";
import { exportComparison, maskComparison } from "../../compare/export.ts";
import { describeUnapplied, reportComparison } from "../../compare/report.ts";
import { findLatestTask, listMeasured } from "../../dashboard/comparisons.ts";
import type { CompareAction, ComparisonView, DashboardUpdate } from "../../protocol.ts";
import { Secrets } from "../../tools/secrets/secrets.ts";
import type { Chat } from "../chat.ts";
import { saveAs } from "../dashboard/commands.ts";
import { openText } from "../dashboard/documents.ts";
import { inform } from "../report.ts";
import { requireTrust } from "../workspace.ts";
import { Comparisons } from "./comparisons.ts";

/** Keeps one webview's Compare section up to date, and carries out its actions. */
export class ComparePresenter {
  readonly #chat: Chat;
  readonly #comparisons: Comparisons;
  readonly #post: (update: DashboardUpdate) => void;
  readonly #subscription: vscode.Disposable;

  constructor(chat: Chat, post: (update: DashboardUpdate) => void) {
    this.#chat = chat;
    this.#comparisons = Comparisons.of(chat);
    this.#post = post;
    this.#subscription = this.#comparisons.onDidChange(() => this.resend());
  }

  resend(): void {
    const { shown, question } = this.#comparisons;
    this.#post({ type: "dashboard/compare-shown", comparison: shown && presentComparison(shown) });
    this.#post({
      type: "dashboard/compare-question",
      question: question && { text: question.text, button: question.button },
    });
  }

  /** It reads every stored comparison, so it is asked for only when a section that shows them opens. */
  async #sendMeasured(): Promise<void> {
    const [project] = this.#chat.services.roots();
    const comparisons = await listMeasured(this.#comparisons.archive, project, vscode.env.language);
    this.#post({ type: "dashboard/measured", comparisons });
  }

  #prefill(): void {
    const { conversation, readOnly } = this.#chat;
    const latest = conversation && findLatestTask(conversation.events);
    // Only a conversation that worked in this workspace can supply its state from before the task.
    const isOwn = !readOnly && !conversation?.header.worktree;
    const before = latest && isOwn ? { conversation: conversation.header.id, message: latest.message } : undefined;
    this.#post({ type: "dashboard/compare-form", task: latest?.task ?? "", check: latest?.check, before });
  }

  dispose(): void {
    this.#subscription.dispose();
  }

  async handle(action: CompareAction): Promise<void> {
    const comparisons = this.#comparisons;
    const { shown } = comparisons;
    if (action.do === "start") return comparisons.start(action.form);
    if (action.do === "prefill") return this.#prefill();
    if (action.do === "measured") return this.#sendMeasured();
    if (action.do === "answer") return comparisons.question?.answer(action.isYes);
    if (action.do === "stop") return comparisons.stop();
    if (action.do === "open") return comparisons.open(action.id);
    if (action.do === "list") {
      const stored = (await comparisons.archive.list()).map(({ id, startedAt, task, arms, roots }) => {
        return {
          id,
          startedAt,
          task,
          project: basename(roots[0] ?? ""),
          sides: SIDES.map((side) => labelSide(side, { arms })).join(" / "),
        };
      });
      return this.#post({ type: "dashboard/compare-list", stored });
    }
    if (!shown) return;
    if (action.do === "delete") return comparisons.delete(shown.id);
    const mask = (): Promise<Comparison> =>
      maskComparison(shown, new Secrets(shown.roots, this.#chat.services.store.dir));
    if (action.do === "export") {
      const formats = [
        { label: "Markdown", description: vscode.l10n.t("to read and share"), format: "md" },
        { label: "JSON", description: vscode.l10n.t("for scripts"), format: "json" },
      ] as const;
      const file = { title: vscode.l10n.t("Export the comparison"), name: `comparison-${shown.id.slice(0, 8)}` };
      const masked = await mask();
      return saveAs(this.#chat, file, formats, (format) => exportComparison(masked, format, vscode.env.language));
    }
    const trial = shown.trials[action.trial];
    if (!trial) return;
    const name = nameTrial(trial, shown);
    if (action.do === "diff")
      return openText(`${name}.diff`, formatChanges((await mask()).trials[action.trial]?.changes ?? [], shown.roots));
    if (action.do === "output") return openText(`${name}.txt`, `$ ${shown.check}\n${trial.check?.output}\n`);
    if (action.do === "apply") return this.#apply(shown, trial);
    return this.#chat.showStored(trial.conversation, `${name} · ${labelSide(trial.side, shown)}`);
  }

  async #apply(comparison: Comparison, trial: Trial): Promise<void> {
    const { roots } = comparison;
    const { changes } = trial;
    requireTrust();
    const paths = new Set(changes.map(({ folder, path }) => join(roots[folder] ?? "", path)));
    const unsaved = vscode.workspace.textDocuments.find(({ isDirty, uri }) => isDirty && paths.has(uri.fsPath));
    if (unsaved) throw new Error(vscode.l10n.t("Save or revert {0} first.", basename(unsaved.fileName)));
    const name = nameTrial(trial, comparison);
    const question = vscode.l10n.t(
      "Apply the changes of run {0} to {1}? Files: {2}.",
      name,
      roots.join(", "),
      changes.length,
    );
    if (
      !(await this.#comparisons.confirm(
        [question, ...describeUnapplied(trial, comparison)].join(" "),
        vscode.l10n.t("Apply"),
      ))
    )
      return;
    const { length } = await applyChanges(changes, roots, this.#chat.services.store.dir);
    inform(
      length > 0
        ? vscode.l10n.t("Applied the changes of run {0}.", name)
        : vscode.l10n.t("Already applied. No file was changed."),
    );
  }
}

function presentComparison(comparison: Comparison): ComparisonView {
  const { id, task, status, roots } = comparison;
  return {
    id,
    task,
    status,
    ...reportComparison(comparison, vscode.env.language),
    trials: comparison.trials.map((trial) => ({
      side: trial.side,
      name: nameTrial(trial, comparison),
      inputs: trial.inputs,
      isChecked: trial.check !== undefined,
      files: trial.changes.map((change) => ({
        path: nameChange(change, roots),
        added: change.added,
        removed: change.removed,
      })),
    })),
  };
}
