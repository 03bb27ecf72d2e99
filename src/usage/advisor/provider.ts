import * as l10n from "@vscode/l10n";
import { sumInputTokens } from "../../conversation/measures.ts";
import type { LedgerRow } from "../ledger.ts";
import { sumUsedTokens } from "../spend.ts";
import type { Advice, AdvisorFacts, AdviceFix } from "./finding.ts";

/** The pace to keep, as a share of the one that was refused. */
const SAFE_PACE = 0.8;
const LEAST_MISSES = 3;
const LEAST_SHARE_MISSED = 0.2;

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
  const restaged = choices.strategies.has("stages")
    ? requests.slice(1).filter(({ measure }) => measure?.reused === 0)
    : [];
  const blamesStages = restaged.length >= LEAST_MISSES;
  // A miss after a pause is no fault of the cache.
  const { lifetimeMs = Infinity } = model.cache;
  const isMiss = (row: LedgerRow, at: number): boolean =>
    row.cache === "miss" && row.at - (requests[at - 1]?.at ?? 0) <= lifetimeMs;
  const misses = blamesStages ? restaged : requests.filter(isMiss);
  if (misses.length < LEAST_MISSES) return undefined;
  if (!blamesStages && (misses.length < requests.length * LEAST_SHARE_MISSED || choices.preset === "lean")) {
    return undefined;
  }
  const tokens = misses.reduce((total, row) => total + sumInputTokens(row.usage), 0).toLocaleString();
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
