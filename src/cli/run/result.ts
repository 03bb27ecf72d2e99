import * as l10n from "@vscode/l10n";
import { describeSpend } from "../../agent/limits/budget.ts";
import { textOf } from "../../conversation/content.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { Stop } from "../../agent/stops.ts";
import type { EventId, Usage } from "../../conversation/measures.ts";
import type { Amounts } from "../../usage/cost.ts";
import { figuresOf } from "../../usage/figures.ts";
import { Ledger } from "../../usage/ledger.ts";
import { savingText } from "../../usage/saving-text.ts";
import { spendOf } from "../../usage/spend.ts";

/** What `--json` prints. All but `runUsage` cover the whole conversation, as the panel and the export do. */
export interface RunResult {
  /** Null where no conversation was started. */
  id: string | null;
  status: Stop["reason"];
  usage: Usage;
  /** The share of `usage` since this command started. */
  runUsage: Usage;
  /** Some of the usage is our own count, because the provider reported none. */
  estimated: boolean;
  /** By currency. Null where the price of any call is unknown. */
  cost: Amounts | null;
  toolCalls: number;
  /** Why the run stopped. */
  message: string;
  /** The model's last words. */
  answer: string;
}

export function resultOf(stop: Stop, conversation?: Conversation, runStart: EventId = 0): RunResult {
  const events = conversation?.events ?? [];
  const { totals, rows } = new Ledger(events);
  const last = events.findLast((event) => event.type === "reply" || event.type === "answer");
  const answer = last?.type === "answer" ? last.text : textOf(last?.parts ?? []);
  return {
    id: conversation && events.length > 0 ? conversation.header.id : null,
    status: stop.reason,
    usage: totals.usage,
    runUsage: spendOf(rows.filter(({ id }) => id >= runStart)).usage,
    estimated: totals.estimatedCalls > 0,
    cost: totals.unpricedCalls > 0 ? null : totals.cost,
    toolCalls: totals.toolCalls,
    message: stop.text,
    answer: last && (last.id >= runStart || stop.reason === "done") ? answer : "",
  };
}

export function totalsLine({ header, events }: Conversation): string {
  const figures = figuresOf(events);
  return [
    l10n.t("Conversation {0} has used {1}. Tool calls: {2}.", header.id, describeSpend(figures), figures.toolCalls),
    savingText(figures),
    l10n.t("That counts compression only: `tokenfold compare` also measures what the model never fetched."),
  ].join(" ");
}
