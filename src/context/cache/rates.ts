import type { ModelInfo } from "../../conversation/measures.ts";

/** Where a model's prices are unknown, output is assumed to cost this many times as much as input. */
const OUTPUT_PRICE = 5;

/** Prices as multiples of the model's plain input. Without a cache, all input costs the same. */
export function findRates(model: ModelInfo | undefined): { read: number; write: number; output: number } {
  const { read = 1, write = 1 } = model?.cache ?? {};
  const prices = model?.prices;
  return { read, write, output: prices && prices.input > 0 ? prices.output / prices.input : OUTPUT_PRICE };
}

/** What sending `tokens` costs, in plain input tokens, when the cache serves `cached` of them. */
export function priceInputTokens(model: ModelInfo | undefined, tokens: number, cached: number): number {
  const { read, write } = findRates(model);
  return (tokens - cached) * write + cached * read;
}

/** Some models charge more for long requests. This finds the price step for `size`, in the provider's counts. */
export function findPriceStep(
  model: ModelInfo | undefined,
  size: number,
): { above: number; factor: number } | undefined {
  return model?.priceSteps?.findLast(({ above }) => size > above);
}

/** What a plain input token of `other` costs in those of `model`. Where that is unknown they cost the same. */
export function findExchangeRate(
  model: Pick<ModelInfo, "prices"> | undefined,
  other: Pick<ModelInfo, "prices">,
): number {
  const [ours, theirs] = [model?.prices, other.prices];
  return ours?.input && theirs?.currency === ours.currency ? theirs.input / ours.input : 1;
}
