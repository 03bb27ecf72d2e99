import {
  type Charge,
  inputTokens,
  type Prices,
  type RequestMeasure,
  type Saving,
  SURELY_CACHED_TOKENS,
} from "../conversation/measures.ts";
import { costOf, PRICE_UNIT } from "./cost.ts";
import { totalTokens } from "./spend.ts";

const USUAL_CACHE_LIFETIME_MS = 5 * 60_000;

/** How much less one call used than the baseline would have. `money` is absent where prices are unknown. */
export interface Saved {
  saving: Saving;
  tokens: number;
  money?: number;
}

/** `hit`: served from the cache. `miss`: it repeated a long start, yet was not. `unclear`: it had little to repeat. */
export type CacheOutcome = "hit" | "miss" | "unclear";

export interface SentRequest {
  at: number;
  measure: RequestMeasure;
  charge: Charge;
  /** Absent where the model is not known to have a cache. */
  cacheLifetimeMs?: number;
  /** All that the reply did was recall, so the baseline would not have made this request. */
  onlyRecalls: boolean;
}

/** A call that the baseline would not have made counts in full against the strategy that needed it. */
export function overhead(saving: Saving, charge: Charge): Saved[] {
  const cost = costOf(charge);
  return [{ saving, tokens: -totalTokens(charge.usage), money: cost && -cost.amount }];
}

/** Prices one agent's requests, in their order, against the same conversation without compression. */
export class Baseline {
  #previous?: SentRequest;
  /** The size of the last request that the baseline would have made too. */
  #baselineSent = 0;
  #lastClearOutcome?: CacheOutcome;
  #billsCacheWrites = false;

  compare(request: SentRequest): { saved: Saved[]; cache: CacheOutcome } {
    const { charge, measure } = request;
    if (charge.model !== this.#previous?.charge.model) {
      this.#lastClearOutcome = undefined;
      this.#billsCacheWrites = false;
    }
    this.#billsCacheWrites ||= charge.usage.cacheWrite > 0;
    const cache = this.#outcomeOf(request);
    const saved = request.onlyRecalls ? overhead("recall", charge) : this.#savedBy(request, cache);
    if (cache !== "unclear") this.#lastClearOutcome = cache;
    if (!request.onlyRecalls) this.#baselineSent = measure.baseline;
    this.#previous = request;
    return { saved, cache };
  }

  #outcomeOf(request: SentRequest): CacheOutcome {
    const { cacheRead } = request.charge.usage;
    const { reused } = request.measure;
    if (cacheRead > 0 && cacheRead >= (reused * scaleOf(request)) / 2) return "hit";
    const extendsPrevious = reused >= (this.#previous?.measure.tokens ?? Infinity);
    return extendsPrevious && reused >= SURELY_CACHED_TOKENS ? "miss" : "unclear";
  }

  /** A miss that our own rewrite caused is not one that the baseline would have had. */
  #wouldHitCache({ at, cacheLifetimeMs }: SentRequest, cache: CacheOutcome): boolean {
    if (cache !== "unclear") return cache === "hit";
    const caches = this.#lastClearOutcome ? this.#lastClearOutcome === "hit" : cacheLifetimeMs !== undefined;
    return caches && at - (this.#previous?.at ?? -Infinity) < (cacheLifetimeMs ?? USUAL_CACHE_LIFETIME_MS);
  }

  #savedBy(request: SentRequest, cache: CacheOutcome): Saved[] {
    const now = request.measure.saved;
    const before = this.#previous?.measure.saved ?? {};
    const shares = (Object.keys({ ...before, ...now }) as Saving[]).map((saving) => ({
      saving,
      tokens: Math.round((now[saving] ?? 0) * scaleOf(request)),
      change: Math.abs((now[saving] ?? 0) - (before[saving] ?? 0)),
    }));
    const { prices } = request.charge;
    if (!prices) return shares.map(({ saving, tokens }) => ({ saving, tokens }));

    const warm = this.#wouldHitCache(request, cache);
    const tokens = sum(shares.map((share) => share.tokens));
    const moreCached = warm ? this.#moreCached(request, cache, tokens) : 0;
    const fresh = this.#freshPrice(prices);
    const carried = warm ? prices.cacheRead : fresh;
    // Beyond the price of carrying tokens: cache writes avoided or caused. They go to whatever changed just now.
    const writes = moreCached * prices.cacheRead + (tokens - moreCached) * fresh - tokens * carried;
    const anyChange = shares.some((share) => share.change > 0);
    const weightOf = (share: (typeof shares)[number]): number => (anyChange ? share.change : Math.abs(share.tokens));
    const weights = sum(shares.map(weightOf)) || 1;
    return shares.map((share) => ({
      saving: share.saving,
      tokens: share.tokens,
      money: (share.tokens * carried + (writes * weightOf(share)) / weights) / PRICE_UNIT,
    }));
  }

  /** How many more tokens a warm cache would have served to the baseline. */
  #moreCached(request: SentRequest, cache: CacheOutcome, savedTokens: number): number {
    const { measure, charge } = request;
    const { cacheRead } = charge.usage;
    const repeated = Math.min(measure.baselineReused, this.#baselineSent);
    // Where we hit the cache too, the provider's rounding to its blocks is the same on both sides.
    const isOnlyOneCached = cache !== "hit" && repeated >= SURELY_CACHED_TOKENS;
    const more = repeated * scaleOf(request) - (isOnlyOneCached ? cacheRead : measure.reused * scaleOf(request));
    return Math.max(-cacheRead, Math.min(more, inputTokens(charge.usage) + savedTokens - cacheRead));
  }

  #freshPrice(prices: Prices): number {
    return this.#billsCacheWrites ? prices.cacheWrite : prices.input;
  }
}

/** Turns our counts into the provider's, by its own count of the same request. */
function scaleOf({ charge, measure }: SentRequest): number {
  return inputTokens(charge.usage) / Math.max(1, measure.tokens);
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
