import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import { type Checkpoints, type RestoreStep, type Span, spansOfWork } from "../../agent/checkpoints.ts";
import type { Session } from "../../agent/session.ts";
import { currentBranch } from "../../conversation/conversation.ts";
import type { EventId } from "../../conversation/measures.ts";
import { openDocument } from "../files/documents.ts";
import { inform, plain } from "../report.ts";

const LABEL_CHARACTERS = 120;

export async function pickTurn({ conversation }: Session): Promise<EventId | undefined> {
  const messages = currentBranch(conversation.events).filter((event) => event.type === "user");
  const items = messages.reverse().map(({ id, text, at }) => ({
    id,
    label: text.slice(0, LABEL_CHARACTERS).replaceAll(/\s+/g, " "),
    description: new Date(at).toLocaleString(vscode.env.language),
  }));
  return (await vscode.window.showQuickPick(items, { title: l10n.t("Go back to just before which message?") }))?.id;
}

export async function restore(checkpoints: Checkpoints, session: Session, to: EventId): Promise<void> {
  const scope = await vscode.window.showQuickPick(
    [
      { label: l10n.t("Files and conversation"), files: true, conversation: true },
      { label: l10n.t("Files only"), files: true, conversation: false },
      { label: l10n.t("Conversation only"), files: false, conversation: true },
    ],
    { title: l10n.t("What do you want to restore?") },
  );
  if (!scope) return;
  await session.stop();
  const restored = scope.files ? await restoreFiles(checkpoints, spansOfWork(session.conversation.events, to)) : [];
  if (!restored) return;
  if (scope.conversation) await session.rewind(to);
  else if (restored.length > 0)
    await session.pipeline.addNote(`The user undid your changes to: ${restored.join(", ")}`);
}

/** Returns the paths that were restored, or undefined where the user backs out. */
async function restoreFiles(checkpoints: Checkpoints, spans: Span[]): Promise<string[] | undefined> {
  const plan = await checkpoints.planRestore(spans);
  if (plan.length === 0) {
    inform(l10n.t("No file needs restoring."));
    return [];
  }
  const steps = await withoutKept(plan);
  if (!steps) return undefined;
  const { undo, skipped } = await checkpoints.restore(steps);
  if (skipped.length > 0) {
    const message = l10n.t(
      "Not restored, because they changed meanwhile or cannot be written: {0}",
      skipped.join(", "),
    );
    void vscode.window.showWarningMessage(plain(message));
  }
  const restored = steps.map(({ path }) => path).filter((path) => !skipped.includes(path));
  inform(l10n.t("Files restored: {0}.", restored.length), {
    label: l10n.t("Undo"),
    run: () => restoreFiles(checkpoints, [undo]),
  });
  return restored;
}

/** Asks about each file that holds later work of the user's, saved or not. None is chosen at first. */
async function withoutKept(plan: RestoreStep[]): Promise<RestoreStep[] | undefined> {
  const isUnsaved = (step: RestoreStep): boolean => openDocument(step.absolutePath)?.isDirty === true;
  const conflicts = plan.filter((step) => step.conflict || isUnsaved(step));
  if (conflicts.length === 0) return plan;
  const items = conflicts.map((step) => ({
    step,
    label: step.path,
    description: isUnsaved(step) ? l10n.t("its unsaved text stays in the editor") : undefined,
  }));
  const chosen = await vscode.window.showQuickPick(items, {
    title: l10n.t("These files changed after the agent's work. Tick those to restore anyway."),
    placeHolder: l10n.t("Files that you leave unticked stay as they are."),
    canPickMany: true,
    ignoreFocusOut: true,
  });
  return chosen && [...plan.filter((step) => !conflicts.includes(step)), ...chosen.map(({ step }) => step)];
}
