import * as l10n from "@vscode/l10n";
import {
  type Amounts,
  type Figures,
  type Money,
  type TimelinePoint,
  type ModelRole,
  type Saving,
  type BillingKind,
  type Spend,
  type Stage,
  type Topic,
  formatAmounts,
  sumUsedTokens,
} from "../../src/protocol.ts";
import { formatCurrency, formatTokens } from "../format.ts";
import { boot } from "../host.ts";

export function formatOrUnknown<Value>(value: Value | undefined, format: (value: Value) => string): string {
  return value === undefined ? l10n.t("unknown") : format(value);
}

export function formatPrice({ amount, currency }: Money): string {
  return formatCurrency(amount, currency);
}

export function formatKnownAmounts(amounts: Amounts): string {
  return formatAmounts(amounts, boot.language) || l10n.t("unknown");
}

export function isPriced({ calls, unpricedCalls }: Spend): boolean {
  return unpricedCalls < calls;
}

/** "≥" where some calls have no price, and "~" where some usage is our own count. */
export function formatCost(spend: Spend): string {
  if (!isPriced(spend)) return l10n.t("unknown");
  return (spend.unpricedCalls > 0 ? "≥ " : markEstimate(spend)) + formatKnownAmounts(spend.cost);
}

export function formatSpentTokens(spend: Spend): string {
  return markEstimate(spend) + formatTokens(sumUsedTokens(spend.usage));
}

export function markEstimate({ estimatedCalls }: Spend): string {
  return estimatedCalls > 0 ? "~" : "";
}

export function nameBillingKind(kind: BillingKind): string {
  return {
    first: l10n.t("First sending"),
    cacheReads: l10n.t("Cache reads"),
    rewrites: l10n.t("Rewrites"),
    reasoning: l10n.t("Reasoning"),
    output: l10n.t("Other output"),
  }[kind];
}

export function nameTopic(topic: Topic): string {
  return {
    prompt: l10n.t("Prompt and tools"),
    rules: l10n.t("Your rules"),
    messages: l10n.t("Your messages"),
    results: l10n.t("Files and output"),
    replies: l10n.t("Earlier replies"),
    reasoning: l10n.t("Reasoning"),
    output: l10n.t("Edits and answers"),
    upkeep: l10n.t("Summaries, retries and cache refreshes"),
  }[topic];
}

export function nameStage(stage: Stage): string {
  return { explore: l10n.t("explore"), edit: l10n.t("edit"), test: l10n.t("test") }[stage];
}

export function nameFold(depth: NonNullable<TimelinePoint["fold"]>): string {
  return {
    stubs: l10n.t("after a fold to stubs"),
    summary: l10n.t("after a fold to a summary"),
    window: l10n.t("after old turns were dropped"),
  }[depth];
}

export function nameRole(role: ModelRole): string {
  return {
    reply: l10n.t("Agent"),
    plan: l10n.t("Planning"),
    subagent: l10n.t("Sub-agents"),
    summary: l10n.t("Summaries"),
    refresh: l10n.t("Keeping the cache warm"),
    failed: l10n.t("Failed requests"),
    cancelled: l10n.t("Cancelled requests"),
  }[role];
}

export function nameAgent(agent: string, { byAgent }: Figures): string {
  return l10n.t("Sub-agent {0}", Object.keys(byAgent).indexOf(agent) + 1);
}

export function nameSaving(saving: Saving): string {
  return {
    commands: l10n.t("Command output"),
    logs: l10n.t("Test and build logs"),
    files: l10n.t("File outlines"),
    search: l10n.t("Search hits"),
    rereads: l10n.t("Re-reads"),
    stubs: l10n.t("Stubs for stale results"),
    summary: l10n.t("Summaries, net"),
    recall: l10n.t("Recalls"),
    cap: l10n.t("Cut to fit"),
    window: l10n.t("Turns dropped or kept"),
    pins: l10n.t("Pins"),
    excluded: l10n.t("Excluded by you"),
  }[saving];
}
