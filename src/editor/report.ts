import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import { describeError } from "../errors.ts";
import { openSettings } from "./settings.ts";
import { SettingError } from "../settings/read.ts";

/** An error whose fix is one of the editor's commands. */
export class FixableError extends Error {
  readonly fix: { label: string; command: string };

  constructor(message: string, label: string, command: string) {
    super(message);
    this.fix = { label, command };
  }
}

/** Disables links, since a notification would make `[text](command:…)` in a file name or an error clickable. */
export function escapeLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

/** Shows the error, with a button for its fix where it has one. It does not wait for the user. */
export function reportError(error: unknown): void {
  const message = describeError(error);
  const show = vscode.window.showErrorMessage;
  if (error instanceof SettingError)
    showWithButton(show, message, l10n.t("Open Settings"), () => openSettings(error.setting));
  else if (error instanceof FixableError)
    showWithButton(show, message, error.fix.label, () => vscode.commands.executeCommand(error.fix.command));
  else void show(escapeLinks(message));
}

/** Shows the message, with a button if there is an action. It does not wait for the user. */
export function inform(message: string, action?: { label: string; run(): unknown }): void {
  if (action) showWithButton(vscode.window.showInformationMessage, message, action.label, () => action.run());
  else void vscode.window.showInformationMessage(escapeLinks(message));
}

export async function confirm(question: string, action: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(question, { modal: true }, action)) === action;
}

/** Shows the work's progress in a notification. Returns undefined if the user cancels it there. */
export function runWithProgress<Result>(
  title: string,
  work: (signal: AbortSignal, progress: vscode.Progress<{ message?: string; increment?: number }>) => Promise<Result>,
  cancellable = true,
): Thenable<Result | undefined> {
  const options = { location: vscode.ProgressLocation.Notification, title: escapeLinks(title), cancellable };
  return vscode.window.withProgress(options, async (progress, token) => {
    const cancel = new AbortController();
    token.onCancellationRequested(() => cancel.abort());
    const result = await work(cancel.signal, progress).catch((error: unknown) => {
      if (!cancel.signal.aborted) throw error;
      return undefined;
    });
    return cancel.signal.aborted ? undefined : result;
  });
}

function showWithButton(
  show: (message: string, button: string) => Thenable<unknown>,
  message: string,
  button: string,
  run: () => unknown,
): void {
  Promise.resolve(show(escapeLinks(message), button))
    .then((chosen) => chosen && run())
    .catch(reportError);
}
