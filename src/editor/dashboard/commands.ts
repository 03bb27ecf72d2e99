import { basename } from "node:path";
import * as vscode from "vscode";
import { findUserHome } from "../../agent/guidance/guide.ts";
import { findNamedFile } from "../../agent/session/mentions.ts";
import type { Session } from "../../agent/session/session.ts";
import { foldAndDescribe } from "../../agent/session/shortcuts.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { EventId } from "../../conversation/measures.ts";
import type { AnalyzedLogFacts } from "../../protocol.ts";
import { formatOverrideKey } from "../../settings/read.ts";
import { SETTINGS } from "../../settings/table.ts";
import type { SettingChange } from "../../usage/advisor/finding.ts";
import { exportUsage } from "../../usage/export.ts";
import type { Chat } from "../chat.ts";
import type { Panel } from "../panel-handle.ts";
import { inform, runWithProgress } from "../report.ts";
import { readSetting } from "../settings.ts";

/** Holds the analysis of each conversation that is a replay of another agent's log. */
export const analyses = new WeakMap<Conversation, AnalyzedLogFacts>();

export async function exportConversation(chat: Chat): Promise<void> {
  const { conversation } = chat;
  if (!conversation)
    throw new Error(vscode.l10n.t("There is nothing to export yet. Run a task or open a conversation."));
  const formats = [
    { format: "csv", label: "CSV", description: vscode.l10n.t("for a spreadsheet") },
    { format: "jsonl", label: "JSONL", description: vscode.l10n.t("for scripts") },
  ] as const;
  const file = {
    title: vscode.l10n.t("Export a row per request"),
    name: `tokenfold-${conversation.header.id.slice(0, 8)}`,
  };
  await saveAs(chat, file, formats, (format) => exportUsage(conversation.events, format));
}

/** Asks for a format and a path, and saves the file. The format is also the file's extension. */
export async function saveAs<Format extends string>(
  { services }: Chat,
  { title, name }: { title: string; name: string },
  formats: readonly (vscode.QuickPickItem & { format: Format })[],
  render: (format: Format) => string,
): Promise<void> {
  const choice = await vscode.window.showQuickPick(formats, { title });
  if (!choice) return;
  const [root] = services.roots();
  const file = await vscode.window.showSaveDialog({
    defaultUri: root === undefined ? undefined : vscode.Uri.joinPath(vscode.Uri.file(root), `${name}.${choice.format}`),
    filters: { [choice.label]: [choice.format] },
  });
  if (!file) return;
  await vscode.workspace.fs.writeFile(file, Buffer.from(render(choice.format)));
  vscode.window.setStatusBarMessage(vscode.l10n.t("Exported to {0}", basename(file.fsPath)), 5000);
}

export async function foldNow(session: Session, upTo?: EventId): Promise<void> {
  const fold = (signal: AbortSignal): Promise<string> => {
    signal.addEventListener("abort", () => void session.stop());
    return foldAndDescribe(session, upTo, vscode.env.language);
  };
  const outcome = await runWithProgress(vscode.l10n.t("Folding…"), fold, !session.running);
  if (outcome !== undefined) inform(outcome);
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

/** Changes a setting, with an offer to undo. A value that the workspace sets is changed in the workspace. */
export async function configure(chat: Chat, change: SettingChange): Promise<void> {
  const key = formatOverrideKey(chat.services.settings().model);
  // The model's own effort would hide the general one.
  const isModelOverride = change.name === "effort" && readSetting("modelOverrides")[key]?.effort !== undefined;
  const { name, value } = isModelOverride
    ? ({ name: "modelOverrides", value: { effort: change.value } } as const)
    : change;
  const settings = vscode.workspace.getConfiguration("tokenfold");
  const { workspaceValue, globalValue } = settings.inspect<Record<string, object>>(name) ?? {};
  const isUserSetting = workspaceValue === undefined || SETTINGS[name].scope === "user";
  const before = isUserSetting ? globalValue : workspaceValue;
  const part = name === "modelOverrides" ? { [key]: { ...before?.[key], ...value } } : value;
  await settings.update(name, typeof part === "object" ? { ...before, ...part } : part, isUserSetting);
  const [setting, shown] = [`tokenfold.${name}`, JSON.stringify(value)];
  const text = isUserSetting
    ? vscode.l10n.t("Set {0} to {1} in your user settings, for all conversations.", setting, shown)
    : vscode.l10n.t("Set {0} to {1} in this workspace's settings.", setting, shown);
  inform(text, { label: vscode.l10n.t("Undo"), run: () => settings.update(name, before, isUserSetting) });
}

/** Opens the largest rules file. */
export async function openRules({ services, view }: Chat): Promise<void> {
  const [{ name } = { name: "AGENTS.md" }] = view?.setup?.ruleFiles?.toSorted((a, b) => b.tokens - a.tokens) ?? [];
  const path = await findNamedFile(services.roots(), name.replace(/^~(?=\/)/, findUserHome));
  if (path === undefined) throw new Error(vscode.l10n.t("{0} no longer exists.", name));
  await vscode.window.showTextDocument(vscode.Uri.file(path));
}

export async function showLogAnalysis(chat: Chat, panel: Panel, given?: vscode.Uri): Promise<void> {
  const file = given ?? (await pickLog());
  if (!file) return;
  let shown = 0;
  const log = await runWithProgress(vscode.l10n.t("Analyzing the log"), (signal, progress) => {
    const onProgress = (share: number): void => {
      const increment = Math.floor(share * 100) - shown;
      if (increment <= 0) return;
      shown += increment;
      progress.report({ increment });
    };
    return chat.services.analyzeLog(file.fsPath, { signal, onProgress });
  });
  if (!log) return;
  const { conversation, recorded, skipped, formatTokens } = log;
  analyses.set(conversation, { recorded: recorded?.usage, skipped, formatTokens });
  chat.showReadOnly(conversation, basename(file.fsPath));
  await panel.showDashboard("timeline");
}

async function pickLog(): Promise<vscode.Uri | undefined> {
  const files = await vscode.window.showOpenDialog({
    title: vscode.l10n.t("Choose a Claude Code log, a Codex log or a list of messages"),
    filters: { [vscode.l10n.t("Agent logs")]: ["jsonl", "json"] },
  });
  return files?.[0];
}
