// DashScope's models, which the bundled catalogue lacks. The figures are those of LiteLLM's table.
import type { Prices } from "../../conversation/measures.ts";
import type { Cache } from "./caching.ts";

/** Up to this many tokens of input: the dollars for a million of input and of output, in Singapore. */
type Tier = [upTo: number, input: number, output: number];

const MODELS: Record<string, { window: number; tiers: Tier[] }> = {
  "qwen3.8-max": { window: 991_808, tiers: [[Infinity, 2, 6]] },
  "qwen3.8-flash": { window: 991_808, tiers: [[Infinity, 0.15, 0.47]] },
  "qwen3.7-max": { window: 991_808, tiers: [[Infinity, 2.5, 7.5]] },
  "qwen3.7-plus": {
    window: 991_808,
    tiers: [
      [256_000, 0.4, 1.6],
      [Infinity, 1.2, 4.8],
    ],
  },
  "qwen3.5-plus": {
    window: 991_808,
    tiers: [
      [256_000, 0.4, 2.4],
      [Infinity, 0.5, 3],
    ],
  },
  "qwen3-max": {
    window: 258_048,
    tiers: [
      [32_000, 1.2, 6],
      [128_000, 2.4, 12],
      [Infinity, 3, 15],
    ],
  },
  "qwen3-coder-plus": {
    window: 997_952,
    tiers: [
      [32_000, 1, 5],
      [128_000, 1.8, 9],
      [256_000, 3, 15],
      [Infinity, 6, 60],
    ],
  },
  "qwen3-coder-flash": {
    window: 997_952,
    tiers: [
      [32_000, 0.3, 1.5],
      [128_000, 0.5, 2.5],
      [256_000, 0.8, 4],
      [Infinity, 1.6, 9.6],
    ],
  },
  "qwen-flash": {
    window: 997_952,
    tiers: [
      [256_000, 0.05, 0.4],
      [Infinity, 0.25, 2],
    ],
  },
};

const PRICED_HOST = "dashscope-intl.aliyuncs.com";

export function qwenWindow(model: string): number | undefined {
  return entryFor(model)?.window;
}

/** Other regions have other prices, and stay unknown. */
export function qwenPrices(model: string, host: string, inputTokens: number, cache: Cache): Prices | undefined {
  const tier = host === PRICED_HOST ? entryFor(model)?.tiers.find(([upTo]) => inputTokens <= upTo) : undefined;
  if (!tier) return undefined;
  const [, input, output] = tier;
  return { input, output, cacheRead: input * cache.read, cacheWrite: input * cache.write, currency: "USD" };
}

/** The sizes past which the model has other prices. */
export function qwenSteps(model: string): number[] {
  return (entryFor(model)?.tiers ?? []).map(([upTo]) => upTo).filter(Number.isFinite);
}

function entryFor(model: string): (typeof MODELS)[string] | undefined {
  return new Map(Object.entries(MODELS)).get(model.replace(/-(latest|preview|\d{4}-\d\d-\d\d)$/, ""));
}
