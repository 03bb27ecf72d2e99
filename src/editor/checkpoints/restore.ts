import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import type { ChangeHistory, RestoreResult } from "../../changes/history.ts";
import { describeUnsaved } from "../../changes/review.ts";
import { listUndoableRestores, listWritten } from "../../changes/spans.ts";
import type { Session } from "../../agent/session/session.ts";
import { listCurrentBranch } from "../../conversation/conversation.ts";
import type { RestoreEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import { escapeLinks, inform } from "../report.ts";
import { chooseSteps, formatNames, formatPickLabel } from "./choose-steps.ts";

/** Asks for a message to go back to, or an earlier restore to undo. */
export async function pickTurn({ conversation: { events } }: Session): Promise<EventId | undefined> {
  const messages = listCurrentBranch(events).filter((event) => event.type === "user");
  const items = [...messages.reverse(), ...listUndoableRestores(events)].map((event) => ({
    id: event.id,
    label: event.type === "user" ? formatPickLabel(event.text) : l10n.t("Undo: {0}", describeOutcome(event)),
    description: new Date(event.at).toLocaleString(vscode.env.language),
  }));
  return (await vscode.window.showQuickPick(items, { title: l10n.t("Go back to just before which message?") }))?.id;
}

/** Goes back to just before a message, or before a restore. */
export async function restore(session: Session, to: EventId): Promise<void> {
  if (session.conversation.events[to]?.type === "restore") return undoRestore(session, to);
  const scope = await vscode.window.showQuickPick(
    [
      { label: l10n.t("Files and conversation"), files: true, conversation: true },
      { label: l10n.t("Files only"), files: true, conversation: false },
      { label: l10n.t("Conversation only"), files: false, conversation: true },
    ],
    { title: l10n.t("What do you want to restore?") },
  );
  if (!scope) return;
  const { nextId } = session.conversation;
  const wasRunning = session.running;
  const plan = scope.files ? await requireChanges(session).plan(to) : { steps: [], uncovered: [], ranPrograms: false };
  const steps = plan.steps.length > 0 ? await chooseSteps(plan) : [];
  if (!steps) return;
  const mayBeOutdated = scope.files && (wasRunning || session.conversation.nextId > nextId);
  const restored = await requireChanges(session).restore(
    to,
    steps,
    scope.conversation,
    mayBeOutdated ? plan : undefined,
  );
  reportRestore(session, restored, plan.uncovered, plan.ranPrograms);
}

/** Undoes a restore, by default the latest that is not itself an undo. It asks only if newer work could be lost. */
export async function undoRestore(session: Session, id?: EventId): Promise<void> {
  id ??= listUndoableRestores(session.conversation.events).find(({ undoes }) => undoes === undefined)?.id;
  if (id === undefined) return inform(l10n.t("This conversation has no restore to undo."));
  const plan = await requireChanges(session).planUndo(id);
  const steps = plan.steps.some(({ doubt }) => doubt) ? await chooseSteps(plan) : plan.steps;
  if (steps) reportRestore(session, await requireChanges(session).undo(id, steps), plan.uncovered);
}

function requireChanges({ changes }: Session): ChangeHistory {
  if (!changes) throw new Error("This session keeps no checkpoints.");
  return changes;
}

function reportRestore(
  session: Session,
  { event, skipped, unsaved }: RestoreResult,
  uncovered: string[],
  ranPrograms = false,
): void {
  warn(l10n.t("Not restored, because they changed meanwhile or cannot be written:"), skipped);
  warn(l10n.t("Not restored, because checkpoints hold no copy:"), uncovered);
  if (unsaved.length > 0) void vscode.window.showWarningMessage(escapeLinks(describeUnsaved(formatNames(unsaved))));
  const caveat = l10n.t("What commands did in ignored folders or outside the workspace stays.");
  const saved = event && { ...event, files: event.files.filter((path) => !unsaved.includes(path)) };
  const text = [saved ? describeOutcome(saved) : l10n.t("No file was restored."), ...(ranPrograms ? [caveat] : [])];
  const label = event?.undoes === undefined ? l10n.t("Undo") : l10n.t("Redo");
  inform(text.join(" "), event && { label, run: () => undoRestore(session, event.id) });
}

function describeOutcome(event: RestoreEvent): string {
  const written = listWritten(event);
  if (!event.deleted.length) return describeRestored(event, written);
  const gone = l10n.t("Files deleted: {0}.", formatNames(event.deleted));
  const saysMore = written.length > 0 || (event.undoes !== undefined && event.rewind !== undefined);
  return saysMore ? `${describeRestored(event, written)} ${gone}` : gone;
}

function describeRestored({ rewind, undoes }: RestoreEvent, files: string[]): string {
  const names = formatNames(files);
  if (undoes !== undefined) {
    if (files.length === 0)
      return rewind === undefined ? l10n.t("No file was restored.") : l10n.t("The messages are back.");
    return rewind === undefined
      ? l10n.t("Back as before the restore: {0}.", names)
      : l10n.t("Back as before the restore: the messages and {0}.", names);
  }
  if (files.length > 0) return l10n.t("Files restored: {0}.", names);
  return rewind === undefined ? l10n.t("No file was restored.") : l10n.t("The conversation was restored, and no file.");
}

function warn(cause: string, paths: string[]): void {
  if (paths.length > 0) void vscode.window.showWarningMessage(escapeLinks(`${cause} ${formatNames(paths)}`));
}
