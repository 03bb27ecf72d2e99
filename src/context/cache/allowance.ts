// Tracks how much a fold may spend on rewriting the provider's cache, and whether that cache exists at all.
import type { FoldEvent } from "../../conversation/events.ts";
import {
  type Charge,
  type ModelInfo,
  type RequestMeasure,
  sumInputTokens,
  SURELY_CACHED_TOKENS,
  type Usage,
} from "../../conversation/measures.ts";
import { PAYBACK } from "../tuning.ts";
import { findExchangeRate, findRates, priceInputTokens } from "./rates.ts";

/** Providers do not promise a hit, so only this many misses show that there is no cache. */
const MISSES_TO_CONCLUDE = 4;

/**
 * What a fold may spend on rewriting the cache, in plain input tokens: what earlier folds have saved, and a small share
 * of the bill. A run that ends early then costs little more than without folds. What trimming saved is not in it.
 */
export class FoldAllowance {
  #amount = 0;
  /** The tokens that folds which were made to save money keep out of the request. */
  #folded = 0;
  /** The size of the last request without those folds. */
  #lastUnfolded = 0;
  #isJustFolded = false;

  /** It is 0 right after a fold, because the fold's cost is not known until the next request is sent. */
  get amount(): number {
    return this.#isJustFolded ? 0 : Math.max(0, this.#amount);
  }

  recordFold({ reason, before, after }: FoldEvent): void {
    this.#isJustFolded = reason === "pays" || reason === "cold";
    // A forced or manual fold would have removed the same text anyway, so the earlier folds stop earning here.
    this.#folded = this.#isJustFolded ? this.#folded + before - after : 0;
  }

  recordRequest({ tokens, reused }: RequestMeasure, model: ModelInfo | undefined, isWarm: boolean): void {
    const unfolded = Math.max(tokens, Math.min(tokens + this.#folded, model?.contextWindow ?? Infinity));
    const cached = isWarm ? reused : 0;
    const unfoldedCached = this.#isJustFolded ? Math.min(unfolded, this.#lastUnfolded) : cached + unfolded - tokens;
    const unfoldedCost = priceInputTokens(model, unfolded, isWarm ? unfoldedCached : 0);
    this.#amount += unfoldedCost * (1 + PAYBACK.risk) - priceInputTokens(model, tokens, cached);
    this.#lastUnfolded = unfolded;
    this.#isJustFolded = false;
  }

  /** Without the fold, text that is fetched again would have been in the request already. */
  recordRefetch(tokens: number, model: ModelInfo | undefined): void {
    const again = Math.min(tokens, this.#folded);
    this.#folded -= again;
    this.#amount -= priceInputTokens(model, again, 0) - priceInputTokens(model, again, again);
  }

  recordReply(tokens: number, model: ModelInfo | undefined): void {
    this.#amount += tokens * findRates(model).output * PAYBACK.risk;
  }

  /** Some caches hold a prefix only where a request marked it, so a rewrite may lose more of it than it changed. */
  recordMiss({ tokens, reused }: RequestMeasure, { usage }: Charge, model: ModelInfo | undefined): void {
    const served = Math.min(reused, (tokens * usage.cacheRead) / Math.max(1, sumInputTokens(usage)));
    this.#amount -= priceInputTokens(model, tokens, served) - priceInputTokens(model, tokens, reused);
  }

  recordSummary(charge: Charge, model: ModelInfo | undefined): void {
    const { input, cacheRead, cacheWrite, output } = charge.usage;
    const rates = findRates(model && { ...model, prices: charge.prices ?? model.prices });
    const cost = input + cacheRead * rates.read + cacheWrite * rates.write + output * rates.output;
    this.#amount -= cost * findExchangeRate(model, charge);
  }
}

/** Whether an endpoint really gives the cache discount that it is assumed to. Without one, a fold costs nothing. */
export class CacheEvidence {
  #misses = 0;
  #wasUsed = false;

  get isAbsent(): boolean {
    return !this.#wasUsed && this.#misses >= MISSES_TO_CONCLUDE;
  }

  /** Notes a reply's usage. `reusable` is the number of tokens that a cache could have served. */
  record(usage: Usage, reusable: number): void {
    if (usage.cacheRead + usage.cacheWrite > 0) this.#wasUsed = true;
    else if (reusable >= SURELY_CACHED_TOKENS) this.#misses += 1;
  }
}
