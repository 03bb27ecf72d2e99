import { basename } from "node:path";
import * as vscode from "vscode";
import type { Conversation } from "../../conversation/conversation.ts";
import type { AnalyzedLogFacts } from "../../protocol.ts";
import { sumSpend } from "../../usage/cost.ts";
import type { Chat } from "../chat.ts";
import type { Panel } from "../panel-handle.ts";
import type { AnalyzedLog } from "../services.ts";

/** Holds the analysis of each conversation that is a replay of another agent's log. */
export const analyses = new WeakMap<Conversation, AnalyzedLogFacts>();

export async function showLogAnalysis(chat: Chat, panel: Panel, given?: vscode.Uri): Promise<void> {
  const file = given ?? (await pickLog());
  if (!file) return;
  const name = basename(file.fsPath);
  const log = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: vscode.l10n.t("Analyzing the log"), cancellable: true },
    (progress, token) => replay(chat, file, progress, token),
  );
  if (!log) return;
  const recorded = sumSpend(log.recorded.map((usage) => ({ usage, estimated: false })));
  const { skipped, formatTokens } = log;
  analyses.set(log.conversation, { recorded: recorded.calls > 0 ? recorded.usage : undefined, skipped, formatTokens });
  chat.showReadOnly(log.conversation, name);
  await panel.showDashboard("timeline");
}

async function pickLog(): Promise<vscode.Uri | undefined> {
  const files = await vscode.window.showOpenDialog({
    title: vscode.l10n.t("Choose a Claude Code log, a Codex log or a list of messages"),
    filters: { [vscode.l10n.t("Agent logs")]: ["jsonl", "json"] },
  });
  return files?.[0];
}

/** Replays the log, or returns undefined if the user cancels. */
async function replay(
  chat: Chat,
  file: vscode.Uri,
  progress: vscode.Progress<{ increment: number }>,
  token: vscode.CancellationToken,
): Promise<AnalyzedLog | undefined> {
  const abort = new AbortController();
  token.onCancellationRequested(() => abort.abort());
  let shown = 0;
  const onProgress = (share: number): void => {
    const increment = Math.floor(share * 100) - shown;
    if (increment <= 0) return;
    shown += increment;
    progress.report({ increment });
  };
  try {
    const log = await chat.services.analyzeLog(file.fsPath, { signal: abort.signal, onProgress });
    return abort.signal.aborted ? undefined : log;
  } catch (error) {
    if (abort.signal.aborted) return undefined;
    throw error;
  }
}
