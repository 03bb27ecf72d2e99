import type { Charge } from "../conversation/measures.ts";
import { costOf, priceOf } from "./cost.ts";

/**
 * What a call paid for. `first` is input that was sent for the first time, and `rewrites` is input that was sent before
 * and yet billed as new: after a fold, after a pause, or for want of a cache.
 */
export const SHARES = ["first", "cacheReads", "rewrites", "reasoning", "output"] as const;
export type Share = (typeof SHARES)[number];

/** The tokens add up to the call's, and the money to its cost. `money` is absent where prices are unknown. */
export type Split = Record<Share, { tokens: number; money?: number }>;

/** `unseen`: the input that no earlier request held, in the provider's counts. */
export function splitOf(charge: Charge, unseen: number): Split {
  const { usage, prices } = charge;
  const fresh = usage.input + usage.cacheWrite;
  const first = Math.min(fresh, Math.round(unseen));
  const reasoning = Math.min(usage.output, charge.reasoning ?? 0);
  const listed = prices && priceOf(usage, prices);
  // What the provider says it charged is shared out as its price list would.
  const factor = listed ? (costOf(charge)?.amount ?? 0) / listed : 0;
  const share = (tokens: number, buckets: (keyof typeof usage)[]): Split[Share] => {
    const all = buckets.reduce((sum, bucket) => sum + usage[bucket], 0) || 1;
    const part = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };
    for (const bucket of buckets) part[bucket] = (usage[bucket] * tokens) / all;
    return { tokens, money: prices && priceOf(part, prices) * factor };
  };
  return {
    first: share(first, ["input", "cacheWrite"]),
    cacheReads: share(usage.cacheRead, ["cacheRead"]),
    rewrites: share(fresh - first, ["input", "cacheWrite"]),
    reasoning: share(reasoning, ["output"]),
    output: share(usage.output - reasoning, ["output"]),
  };
}
