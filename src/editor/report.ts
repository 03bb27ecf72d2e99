import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import { openSettings } from "./settings/configuration.ts";
import { SettingError } from "./settings/parse.ts";

/** An error whose fix is one of the editor's commands. */
export class FixableError extends Error {
  readonly fix: { label: string; command: string };

  constructor(message: string, label: string, command: string) {
    super(message);
    this.fix = { label, command };
  }
}

/** Notifications turn `[text](command:…)` into a control, and file names and servers' answers end up in them. */
export function plain(text: string): string {
  return text.replaceAll("](", "] (");
}

/** Shows the error, with a button for its fix where it has one. It does not wait for the user. */
export function reportError(error: unknown): void {
  const message = plain(error instanceof Error ? error.message : String(error));
  const offer = (label: string, fix: () => unknown): void =>
    void vscode.window.showErrorMessage(message, label).then((chosen) => chosen && fix());
  if (error instanceof SettingError) offer(l10n.t("Open Settings"), () => openSettings(error.setting));
  else if (error instanceof FixableError)
    offer(error.fix.label, () => vscode.commands.executeCommand(error.fix.command));
  else void vscode.window.showErrorMessage(message);
}

export function inform(message: string): void {
  void vscode.window.showInformationMessage(plain(message));
}
