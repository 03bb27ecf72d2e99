import { inputTokens, type ModelInfo, type RequestMeasure, type Usage } from "../../conversation/measures.ts";

/** The usual price of output, where the model's is unknown. */
const OUTPUT_PRICE = 5;
/** The share of the baseline's bill that folds may stake before anything has been saved. */
const OVERDRAFT = 0.02;

/** Prices as multiples of fresh input. Without a cache, all input costs the same. */
export function ratesOf(model: ModelInfo | undefined): { read: number; write: number; output: number } {
  const { read = 1, write = 1 } = model?.cache ?? {};
  const prices = model?.prices;
  return { read, write, output: prices && prices.input > 0 ? prices.output / prices.input : OUTPUT_PRICE };
}

/** What a request adds to the credit that folds may spend: its saving on the baseline's bill, in fresh input tokens. */
export function creditOf(measure: RequestMeasure, model: ModelInfo | undefined, isWarm: boolean): number {
  const { read, write } = ratesOf(model);
  const bill = (tokens: number, reused: number): number => tokens * write - (isWarm ? reused * (write - read) : 0);
  return bill(measure.baseline, measure.baselineReused) * (1 + OVERDRAFT) - bill(measure.tokens, measure.reused);
}

/** Some caches hold a prefix only where a request marked it, so a rewrite may lose more of it than it changed. */
export function costOfMiss({ tokens, reused }: RequestMeasure, usage: Usage, model: ModelInfo | undefined): number {
  const { read, write } = ratesOf(model);
  const served = (tokens * usage.cacheRead) / Math.max(1, inputTokens(usage));
  return Math.max(0, reused - served) * (write - read);
}
