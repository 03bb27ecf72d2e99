import * as vscode from "vscode";
import type { Conversation } from "../../conversation/conversation.ts";
import { sumInputTokens } from "../../conversation/measures.ts";
import { formatAmounts, sumUsedTokens } from "../../usage/cost.ts";
import { computeFigures, type Figures } from "../../usage/figures.ts";
import { Ledger } from "../../usage/ledger.ts";
import { describeSaving } from "../../usage/headline.ts";
import type { Chat } from "../chat.ts";

/** The total is delayed so that a long conversation's transcript reaches the panel first. */
const UPDATE_DELAY_MS = 100;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** The live total of the window's own conversation, whichever one the panel shows. */
export function registerStatusBar(chat: Chat): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("tokenfold.total", vscode.StatusBarAlignment.Right);
  item.name = vscode.l10n.t("Tokenfold total");
  item.command = "tokenfold.showTimeline";
  let own: { conversation: Conversation; calls: number } | undefined;
  let timer: NodeJS.Timeout | undefined;
  const update = (): void => {
    timer = undefined;
    const conversation = chat.session?.conversation;
    if (own?.conversation.header.id !== chat.currentId) {
      own = conversation && { conversation, calls: 0 };
      item.hide();
    }
    if (!own) return;
    const { events } = own.conversation;
    const { calls } = Ledger.of(events).totals;
    if (calls === own.calls) return;
    own.calls = calls;
    Object.assign(item, describe(computeFigures(events)));
    item.show();
  };
  update();
  const progress = chat.onDidProgress(() => (timer ??= setTimeout(update, UPDATE_DELAY_MS)));
  return vscode.Disposable.from(item, progress, { dispose: () => clearTimeout(timer) });
}

function describe(figures: Figures): { text: string; tooltip: string } {
  const { usage, cost, estimatedCalls, unpricedCalls } = figures;
  const about = estimatedCalls > 0 ? "~" : "";
  const tokens = vscode.l10n.t("{0} tokens", about + compact.format(sumUsedTokens(usage)));
  const amounts = formatAmounts(cost, vscode.env.language);
  const money = amounts && ` · ${unpricedCalls > 0 ? "≥ " : about}${amounts}`;
  const counts = [sumInputTokens(usage), usage.output].map((count) => count.toLocaleString());
  const tooltip = [
    vscode.l10n.t("Tokenfold: {0} tokens in, {1} out.", ...counts),
    describeSaving(figures, vscode.env.language),
  ].join("\n");
  return { text: `$(graph) ${tokens}${money}`, tooltip };
}
