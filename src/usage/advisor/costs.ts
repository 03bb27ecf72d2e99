// Advice on what costs most, and on the provider's rate limit and cache.
import * as l10n from "@vscode/l10n";
import { findRates } from "../../context/index.ts";
import type { SetupEvent } from "../../conversation/events.ts";
import { sumBy } from "../../sum.ts";
import type { LedgerRow } from "../ledger.ts";
import { BILLING_KINDS, type BillingKind } from "../split.ts";
import type { Advice, AdviceFix, AdvisorFacts } from "./finding.ts";
import { sumInputTokens } from "../../conversation/measures.ts";
import { sumUsedTokens } from "../cost.ts";

/** With fewer requests, which cost is the largest says little. */
const LEAST_REQUESTS = 3;
/** Smaller rules, or a smaller share of the input, are not worth the user's time. */
const LARGE_RULES = { tokens: 4000, share: 0.2 };
const LEAST_TOKENS = 2000;
/** A cache with this lifetime is already the provider's long-lived one. */
const LONG_LIFETIME_MS = 3600_000;

/** The tokens per minute to suggest, as a share of the rate at which the provider refused a request. */
const SAFE_PACE = 0.8;
const LEAST_MISSES = 3;
const LEAST_SHARE_MISSED = 0.2;

/** Advises on the largest part of the cost, where something can be done about it. */
export function checkLargestCost(facts: AdvisorFacts): Advice | undefined {
  const setup = facts.events.findLast((event) => event.type === "setup");
  const rows = facts.rows.filter(({ model, source }) => source === "reply" && model === setup?.model.id);
  if (!setup || rows.length < LEAST_REQUESTS) return undefined;
  // As multiples of the price of input, which are known even where money is not.
  const { read, write, output } = findRates(setup.model);
  const rates = { first: write, cacheReads: read, rewrites: write, reasoning: output, output };
  const weigh = (share: BillingKind): number => countTokens(share, rows) * rates[share];
  const largest = BILLING_KINDS.reduce((most, share) => (weigh(share) > weigh(most) ? share : most));
  const all = sumBy(BILLING_KINDS, (share) => weigh(share));
  const percent = (weigh(largest) / all).toLocaleString("en", { style: "percent" });
  if (largest === "output" || countTokens(largest, rows) < LEAST_TOKENS) return undefined;
  if (largest === "reasoning") return checkEffort(facts, rows, percent);
  return (
    (largest === "rewrites" ? checkCacheExpiry(facts, rows, setup, percent) : undefined) ?? checkRulesSize(rows, setup)
  );
}

function checkEffort({ choices: { effort } }: AdvisorFacts, rows: LedgerRow[], percent: string): Advice | undefined {
  if (effort === "low" || effort === "off") return undefined;
  return {
    title: l10n.t("Reasoning is the largest cost"),
    evidence: l10n.t(
      "The model reasoned for {0} tokens, which is {1} of the cost. A lower effort is cheaper, and may do worse on hard tasks.",
      countTokens("reasoning", rows).toLocaleString(),
      percent,
    ),
    fix: { kind: "effort", level: effort === "high" ? "medium" : "low" },
  };
}

function checkCacheExpiry(
  { choices }: AdvisorFacts,
  rows: LedgerRow[],
  { model }: SetupEvent,
  percent: string,
): Advice | undefined {
  const lifetimeMs = model.cache?.promisedMs ?? model.cache?.lifetimeMs ?? Infinity;
  const late = rows.filter((row, at) => row.at - (rows[at - 1]?.at ?? Infinity) > lifetimeMs);
  const tokens = countTokens("rewrites", late);
  const canKeepLonger = choices.canKeepCacheLonger === true && lifetimeMs < LONG_LIFETIME_MS;
  if (tokens < countTokens("rewrites", rows) / 2 || (!canKeepLonger && choices.preset === "lean")) return undefined;
  return {
    title: l10n.t("The cache expired during a pause"),
    evidence: l10n.t(
      "The provider keeps a request for about {0} minutes. After longer pauses {1} tokens were billed as new again, and such rewrites are {2} of the cost.",
      Math.round(lifetimeMs / 60_000),
      tokens.toLocaleString(),
      percent,
    ),
    message: late.at(-1)?.id,
    fix: canKeepLonger ? { kind: "longer-cache" } : { kind: "preset", preset: "lean" },
  };
}

function checkRulesSize(rows: LedgerRow[], { tokens: { rules } }: SetupEvent): Advice | undefined {
  const share = (rules * rows.length) / sumBy(rows, ({ measure }) => measure?.tokens ?? 0);
  if (rules < LARGE_RULES.tokens || share < LARGE_RULES.share) return undefined;
  return {
    title: l10n.t("Your rules are a large part of every request"),
    evidence: l10n.t(
      "They take {0} tokens each time, which is {1} of all input. Keep what always matters, and move the rest to a skill or a subfolder's rules.",
      rules.toLocaleString(),
      Math.min(1, share).toLocaleString("en", { style: "percent" }),
    ),
    fix: { kind: "open-rules" },
  };
}

function countTokens(share: BillingKind, rows: LedgerRow[]): number {
  return sumBy(rows, ({ split }) => split[share].tokens);
}

export function checkRateLimit({ events, rows, choices }: AdvisorFacts): Advice | undefined {
  const notices = events.filter((event) => event.type === "notice" && event.kind === "rate-limit");
  const last = notices.at(-1);
  if (!last) return undefined;
  const request = rows.findLast((row) => row.id < last.id);
  const pace = request?.tokensPerMinute ?? 0;
  const tokens = Math.floor((pace * SAFE_PACE) / 1000) * 1000;
  // Pacing helps only where a minute holds several requests; otherwise they must be smaller.
  const canPace = request !== undefined && tokens >= 2 * sumUsedTokens(request.usage);
  if (canPace ? (choices.tokensPerMinute ?? Infinity) <= tokens : choices.preset === "lean") return undefined;
  return {
    title: l10n.t("The provider is rate limiting you"),
    evidence: l10n.t(
      "Requests refused: {0}. The minute before the last one used {1} tokens.",
      notices.length,
      pace.toLocaleString(),
    ),
    message: last.id,
    fix: canPace ? { kind: "limit", name: "tokensPerMinute", tokens } : { kind: "preset", preset: "lean" },
  };
}

export function checkCacheMisses({ events, rows, choices }: AdvisorFacts): Advice | undefined {
  const model = events.findLast((event) => event.type === "setup")?.model;
  if (!model?.cache) return undefined;
  const requests = rows.filter((row) => row.source === "reply" && row.model === model.id && !row.estimated);
  const afterToolChange = choices.strategies.has("stages")
    ? requests.slice(1).filter(({ measure }) => measure?.reused === 0)
    : [];
  const blamesStages = afterToolChange.length >= LEAST_MISSES;
  // A miss after a pause is no fault of the cache.
  const { lifetimeMs = Infinity } = model.cache;
  const isMiss = (row: LedgerRow, at: number): boolean =>
    row.cache === "miss" && row.at - (requests[at - 1]?.at ?? 0) <= lifetimeMs;
  const misses = blamesStages ? afterToolChange : requests.filter(isMiss);
  if (misses.length < LEAST_MISSES) return undefined;
  if (!blamesStages && (misses.length < requests.length * LEAST_SHARE_MISSED || choices.preset === "lean")) {
    return undefined;
  }
  const tokens = sumBy(misses, (row) => sumInputTokens(row.usage)).toLocaleString();
  const fix: AdviceFix = blamesStages ? { kind: "stable-tools" } : { kind: "preset", preset: "lean" };
  return {
    title: l10n.t("Requests miss the cache"),
    evidence: blamesStages
      ? l10n.t("The tool list changed {0} times, so {1} tokens were sent at full price.", misses.length, tokens)
      : l10n.t(
          "{0} of {1} requests repeated the one before, yet their {2} tokens were mostly billed as new. Smaller requests make a miss cheaper.",
          misses.length,
          requests.length,
          tokens,
        ),
    message: misses.at(-1)?.id,
    fix,
  };
}
