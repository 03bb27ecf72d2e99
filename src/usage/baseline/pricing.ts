import { Calibration } from "../../context/index.ts";
import {
  type Charge,
  type ComparedMeasure,
  type Prices,
  type Saving,
  sumInputTokens,
  SURELY_CACHED_TOKENS,
} from "../../conversation/measures.ts";
import { sum } from "../../sum.ts";
import { PRICE_UNIT, priceCharge, sumUsedTokens } from "../cost.ts";

/** How much less one call used than the baseline would have. `money` is absent where prices are unknown. */
export interface SavedAmount {
  saving: Saving;
  tokens: number;
  money?: number;
}

/** `hit`: served from the cache. `miss`: it repeated a long start, yet was not. `unclear`: it had little to repeat. */
export type CacheOutcome = "hit" | "miss" | "unclear";

export interface SentRequest {
  measure: ComparedMeasure;
  charge: Charge;
  /** Whether the model is taken to have a cache. */
  hasCache: boolean;
  /** The pause before it was longer than the cache is known to last. */
  isExpired: boolean;
}

/** A call that the baseline would not have made counts in full against the strategy that needed it. */
export function chargeAsOverhead(saving: Saving, charge: Charge): SavedAmount[] {
  const cost = priceCharge(charge);
  return [{ saving, tokens: -sumUsedTokens(charge.usage), money: cost && -cost.amount }];
}

/** Prices one agent's requests, in their order, against the baseline's. */
export class BaselinePricing {
  #previous?: SentRequest;
  /** The savings of the last request that the baseline would have made too. */
  #savedBefore: ComparedMeasure["saved"] = {};
  #lastClearOutcome?: CacheOutcome;
  #billsCacheWrites = false;
  /** The shortest start that this model's cache is known to serve. */
  #leastCached = SURELY_CACHED_TOKENS;
  #calibration = new Calibration();

  compare(request: SentRequest): { saved: SavedAmount[]; cache: CacheOutcome } {
    const { charge, measure } = request;
    if (charge.model !== this.#previous?.charge.model) {
      this.#lastClearOutcome = undefined;
      this.#billsCacheWrites = false;
      this.#leastCached = SURELY_CACHED_TOKENS;
      this.#calibration = new Calibration();
    }
    this.#calibration.record(measure.tokens, sumInputTokens(charge.usage));
    this.#billsCacheWrites ||= charge.usage.cacheWrite > 0;
    const cache = this.#judgeCache(request);
    const saved = isExtra(measure) ? this.#chargeExtra(request) : this.#splitSaving(request, cache);
    if (cache !== "unclear") this.#lastClearOutcome = cache;
    if (cache === "hit" && measure.reused > 0) this.#leastCached = Math.min(this.#leastCached, measure.reused);
    if (!isExtra(measure)) this.#savedBefore = measure.saved;
    this.#previous = request;
    return { saved, cache };
  }

  /**
   * Charges a request that only a refetch made necessary. Its own reply would have been written anyway, so the output
   * that counts as extra is that of the previous reply, which asked for the refetch.
   */
  #chargeExtra({ measure, charge }: SentRequest): SavedAmount[] {
    const [saving = "recall"] = Object.keys(measure.saved) as Saving[];
    const usage = { ...charge.usage, output: this.#previous?.charge.usage.output ?? 0 };
    return chargeAsOverhead(saving, { ...charge, usage, billed: charge.prices ? undefined : charge.billed });
  }

  #judgeCache(request: SentRequest): CacheOutcome {
    const { cacheRead } = request.charge.usage;
    const { reused } = request.measure;
    if (cacheRead > 0 && cacheRead >= (reused * measureScale(request)) / 2) return "hit";
    const extendsPrevious = reused >= (this.#previous?.measure.tokens ?? Infinity);
    return extendsPrevious && reused >= this.#leastCached ? "miss" : "unclear";
  }

  /** A miss that our own rewrite caused is not one that the baseline would have had. */
  #wouldHitCache({ hasCache, isExpired }: SentRequest, cache: CacheOutcome): boolean {
    if (cache !== "unclear") return cache === "hit";
    const caches = this.#lastClearOutcome ? this.#lastClearOutcome === "hit" : hasCache;
    return caches && !isExpired && this.#previous !== undefined;
  }

  #splitSaving(request: SentRequest, cache: CacheOutcome): SavedAmount[] {
    const now = request.measure.saved;
    const before = this.#savedBefore;
    const shares = (Object.keys({ ...before, ...now }) as Saving[]).map((saving) => ({
      saving,
      tokens: Math.round((now[saving] ?? 0) * this.#measureMarginalScale(request)),
      change: Math.abs((now[saving] ?? 0) - (before[saving] ?? 0)),
    }));
    const { prices } = request.charge;
    if (!prices) return shares.map(({ saving, tokens }) => ({ saving, tokens }));

    const warm = this.#wouldHitCache(request, cache);
    const tokens = sum(shares.map((share) => share.tokens));
    const moreCached = warm ? this.#countMoreCached(request, cache, tokens) : 0;
    const fresh = this.#chooseFreshPrice(prices);
    const carried = warm ? prices.cacheRead : fresh;
    // The rest of the saving is cache writes that were avoided or caused. It is credited to the strategies whose saving
    // changed in this request.
    const writes = moreCached * prices.cacheRead + (tokens - moreCached) * fresh - tokens * carried;
    const anyChange = shares.some((share) => share.change > 0);
    const weigh = (share: (typeof shares)[number]): number => (anyChange ? share.change : Math.abs(share.tokens));
    const weights = sum(shares.map(weigh)) || 1;
    return shares.map((share) => ({
      saving: share.saving,
      tokens: share.tokens,
      money: (share.tokens * carried + (writes * weigh(share)) / weights) / PRICE_UNIT,
    }));
  }

  /** How many more tokens a warm cache would have served to the baseline. */
  #countMoreCached(request: SentRequest, cache: CacheOutcome, savedTokens: number): number {
    const { measure, charge } = request;
    const { cacheRead } = charge.usage;
    const repeated = measure.baselineReused;
    // Where we hit the cache too, the provider's rounding to its blocks is the same on both sides.
    const isOnlyOneCached = cache !== "hit" && repeated >= SURELY_CACHED_TOKENS;
    const ours = isOnlyOneCached ? cacheRead : measure.reused * measureScale(request);
    const more =
      (repeated - measure.reused) * this.#measureMarginalScale(request) + measure.reused * measureScale(request) - ours;
    return Math.max(-cacheRead, Math.min(more, sumInputTokens(charge.usage) + savedTokens - cacheRead));
  }

  /** What the provider would count for one more of our tokens. Its template does not grow with the history. */
  #measureMarginalScale(request: SentRequest): number {
    const { tokens } = request.measure;
    const slope = (this.#calibration.estimate(tokens + PRICE_UNIT) - this.#calibration.estimate(tokens)) / PRICE_UNIT;
    return Math.min(slope, measureScale(request));
  }

  #chooseFreshPrice(prices: Prices): number {
    return this.#billsCacheWrites ? prices.cacheWrite : prices.input;
  }
}

/** Whether the baseline would not have made the request. */
export function isExtra({ baseline, tokens }: ComparedMeasure): boolean {
  return baseline === 0 && tokens > 0;
}

/** Turns our counts into the provider's, by its own count of the same request. */
export function measureScale({ charge, measure }: Pick<SentRequest, "charge" | "measure">): number {
  return sumInputTokens(charge.usage) / Math.max(1, measure.tokens);
}
