import { basename } from "node:path";
import * as vscode from "vscode";
import type { Session } from "../../agent/session/session.ts";
import type { EventId } from "../../conversation/measures.ts";
import { type ExportFormat, exportUsage } from "../../usage/export.ts";
import type { Chat } from "../chat.ts";
import { inform } from "../report.ts";
import { saveOverride } from "../setup/overrides.ts";
import type { SettingValue } from "./fixes.ts";

export async function exportConversation({ conversation, services }: Chat): Promise<void> {
  if (!conversation)
    throw new Error(vscode.l10n.t("There is nothing to export yet. Run a task or open a conversation."));
  const formats: (vscode.QuickPickItem & { format: ExportFormat })[] = [
    { format: "csv", label: "CSV", description: vscode.l10n.t("for a spreadsheet") },
    { format: "jsonl", label: "JSONL", description: vscode.l10n.t("for scripts") },
  ];
  const choice = await vscode.window.showQuickPick(formats, { title: vscode.l10n.t("Export a row per request") });
  if (!choice) return;
  const [root] = services.roots();
  const name = `tokenfold-${conversation.header.id.slice(0, 8)}.${choice.format}`;
  const file = await vscode.window.showSaveDialog({
    defaultUri: root === undefined ? undefined : vscode.Uri.joinPath(vscode.Uri.file(root), name),
    filters: { [choice.label]: [choice.format] },
  });
  if (!file) return;
  await vscode.workspace.fs.writeFile(file, Buffer.from(exportUsage(conversation.events, choice.format)));
  vscode.window.setStatusBarMessage(vscode.l10n.t("Exported to {0}", basename(file.fsPath)), 5000);
}

export async function foldNow(session: Session, upTo?: EventId): Promise<void> {
  const progress = {
    location: vscode.ProgressLocation.Notification,
    title: vscode.l10n.t("Folding…"),
    cancellable: !session.running,
  };
  const fold = await vscode.window.withProgress(progress, (_, token) => {
    token.onCancellationRequested(() => session.stop());
    return session.foldNow(upTo);
  });
  if (!fold) return inform(vscode.l10n.t("Nothing was folded: what is left is new, pinned or already short."));
  const [before = "", after = ""] = [fold.before, fold.after].map((size) => size.toLocaleString(vscode.env.language));
  inform(vscode.l10n.t("Folded the next request from {0} to {1} tokens.", before, after));
}

export async function pinFile(chat: Chat, given?: vscode.Uri): Promise<void> {
  const file = given ?? (await pickFile(chat));
  if (file) await (await chat.ensureSession()).pinFile(file.fsPath);
}

async function pickFile(chat: Chat): Promise<vscode.Uri | undefined> {
  const [root] = chat.services.roots();
  const active = vscode.window.activeTextEditor?.document.uri;
  const folder = root === undefined ? undefined : vscode.Uri.file(root);
  const files = await vscode.window.showOpenDialog({
    title: vscode.l10n.t("Pin a file, so that every request holds it whole"),
    openLabel: vscode.l10n.t("Pin"),
    defaultUri: active?.scheme === "file" ? active : folder,
  });
  return files?.[0];
}

/** Writes where the value in force comes from, so that a workspace's own value does not hide the change. */
export async function configure(chat: Chat, name: string, value: SettingValue): Promise<void> {
  if (name === "maxOutput") return saveOverride(chat.services.settings().model, { maxOutput: Number(value) });
  const settings = vscode.workspace.getConfiguration("tokenfold");
  const { workspaceValue, globalValue } = settings.inspect<object>(name) ?? {};
  const merged = typeof value === "object" ? { ...(workspaceValue ?? globalValue), ...value } : value;
  await settings.update(name, merged, workspaceValue === undefined);
}
