import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import {
  type Checkpoints,
  type RestoreStep,
  type Span,
  spansOfWork,
  unsavedEdits,
} from "../../agent/checkpoints/snapshots.ts";
import type { Session } from "../../agent/session/session.ts";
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

export async function restore(checkpoints: Checkpoints, session: Session, to: EventId): Promise<string | undefined> {
  const scope = await vscode.window.showQuickPick(
    [
      { label: l10n.t("Files and conversation"), files: true, conversation: true },
      { label: l10n.t("Files only"), files: true, conversation: false },
      { label: l10n.t("Conversation only"), files: false, conversation: true },
    ],
    { title: l10n.t("What do you want to restore?") },
  );
  if (!scope) return undefined;
  await session.stop();
  const { events } = session.conversation;
  const restored = scope.files ? await restoreFiles(checkpoints, session, spansOfWork(events, to)) : [];
  if (!restored) return undefined;
  if (scope.files)
    warn(l10n.t("Not restored, because checkpoints hold no copy:"), await unsavedEdits(checkpoints, events, to));
  if (!scope.conversation) {
    if (restored.length > 0) await session.pipeline.addNote(`The user undid your changes to: ${restored.join(", ")}`);
    return undefined;
  }
  await session.rewind(to);
  return events[to]?.type === "user" ? events[to].text : undefined;
}

async function undoRestore(checkpoints: Checkpoints, session: Session, undo: Span): Promise<void> {
  const restored = await restoreFiles(checkpoints, session, [undo]);
  if (restored?.length) await session.pipeline.addNote(`The user changed these files: ${restored.join(", ")}`);
}

function warn(cause: string, paths: string[]): void {
  if (paths.length > 0) void vscode.window.showWarningMessage(plain(`${cause} ${paths.join(", ")}`));
}

/** Returns the paths that were restored, or undefined where the user backs out. */
async function restoreFiles(checkpoints: Checkpoints, session: Session, spans: Span[]): Promise<string[] | undefined> {
  const plan = await checkpoints.planRestore(spans);
  if (plan.length === 0) {
    inform(l10n.t("No file was restored."));
    return [];
  }
  const steps = await withoutKept(plan);
  if (!steps) return undefined;
  const { undo, skipped } = await checkpoints.restore(steps);
  warn(l10n.t("Not restored, because they changed meanwhile or cannot be written:"), skipped);
  const restored = steps.map(({ path }) => path).filter((path) => !skipped.includes(path));
  inform(l10n.t("Files restored: {0}.", restored.length), {
    label: l10n.t("Undo"),
    run: () => undoRestore(checkpoints, session, undo),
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
