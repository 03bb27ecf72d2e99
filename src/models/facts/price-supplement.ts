// Published prices that the bundled catalogue lacks. The figures are those of LiteLLM 1.115's table.
import { findHostOwner, PROVIDER_FACTS } from "../../agent/model/providers.ts";
import type { Prices } from "../../conversation/measures.ts";
import { findApiDialect, resolveBaseUrl, hasEndpoint } from "../providers.ts";
import type { CacheTerms, ModelAddress } from "./caching.ts";

/** The prices, in dollars per million tokens, for requests of more than `above` input tokens. */
type Tier = [above: number, input: number, output: number];

/** `read` and `write` are the cache's prices as multiples of the input's, where they differ from the provider's usual. */
interface Entry {
  window: number;
  tiers: Tier[];
  read?: number;
  write?: number;
}

const entry = (window: number, input: number, output: number, rest: Partial<Entry> = {}): Entry => ({
  ...rest,
  window,
  tiers: [[0, input, output], ...(rest.tiers ?? [])],
});

const MILLION = 1_000_000;
const MEBI = 1_048_576;

/** The outer keys are the providers' ids in the catalogue. */
// oxfmt-ignore
const SUPPLEMENT: Record<string, Record<string, Entry>> = {
  anthropic: {
    "claude-fable-5-2": entry(MILLION, 8, 40, { read: 0.025 }),
    "claude-mythos-5-2": entry(MILLION, 8, 40, { read: 0.025 }),
    "claude-mythos-5-1": entry(MILLION, 10, 50, { read: 0.025 }),
    "claude-mythos-5": entry(MILLION, 10, 50),
  },
  openai: {
    "gpt-6.1-terra": entry(922_000, 1, 5, { read: 0.05, write: 1.25, tiers: [[272_000, 2, 7.5]] }),
  },
  google: {
    "gemini-4-carbon": entry(MEBI, 4, 20, { read: 0.05 }),
    "gemini-4-neon": entry(MEBI, 3, 15, { read: 0.05 }),
    "gemini-4-hydrogen": entry(MEBI, 1.5, 7.5, { read: 0.05 }),
  },
  moonshotai: {
    "kimi-k3.1-pro": entry(MEBI, 2, 10),
    "kimi-k3.1-pro-highspeed": entry(MEBI, 4, 20, { read: 0.05 }),
  },
  zai: {
    "glm-5.4": entry(MILLION, 1.4, 4.4, { read: 0.26 / 1.4 }),
    "glm-5.1": entry(200_000, 1.4, 4.4, { read: 0.26 / 1.4 }),
    "glm-5": entry(200_000, 1, 3.2),
    "glm-5-code": entry(200_000, 1.2, 5, { read: 0.25 }),
    "glm-5v-turbo": entry(200_000, 1.2, 4),
    "glm-4.7": entry(200_000, 0.6, 2.2, { read: 0.11 / 0.6 }),
    "glm-4.6": entry(200_000, 0.6, 2.2, { read: 0.11 / 0.6 }),
  },
  minimax: {
    "minimax-m3.1-flash": entry(MILLION, 0.15, 0.6),
    "minimax-m2.5-lightning": entry(MILLION, 0.3, 2.4, { write: 1.25 }),
  },
  qwen: {
    "qwen4-max": entry(991_808, 1.5, 4.5, { read: 0.05 }),
    "qwen3.8-max": entry(991_808, 2, 6),
    "qwen3.8-flash": entry(991_808, 0.15, 0.47),
    "qwen3.7-max": entry(991_808, 2.5, 7.5),
    "qwen3.7-plus": entry(991_808, 0.4, 1.6, { tiers: [[256_000, 1.2, 4.8]] }),
    "qwen3.7-flash": entry(991_808, 0.03, 0.13, { tiers: [[32_000, 0.1, 0.4], [256_000, 0.2, 0.8]] }),
    "qwen3.6-plus": entry(991_808, 0.5, 3, { tiers: [[256_000, 2, 6]] }),
    "qwen3.6-flash": entry(991_808, 0.25, 1.5, { tiers: [[256_000, 1, 4]] }),
    "qwen3.5-plus": entry(991_808, 0.4, 2.4, { tiers: [[256_000, 0.5, 3]] }),
    "qwen3.5-flash": entry(991_808, 0.1, 0.4),
    "qwen3-max": entry(258_048, 1.2, 6, { tiers: [[32_000, 2.4, 12], [128_000, 3, 15]] }),
    "qwen3-coder-plus": entry(997_952, 1, 5, { tiers: [[32_000, 1.8, 9], [128_000, 3, 15], [256_000, 6, 60]] }),
    "qwen3-coder-flash": entry(997_952, 0.3, 1.5, { tiers: [[32_000, 0.5, 2.5], [128_000, 0.8, 4], [256_000, 1.6, 9.6]] }),
    "qwen-plus": entry(997_952, 0.4, 1.2, { tiers: [[256_000, 1.2, 3.6]] }),
    "qwen-flash": entry(997_952, 0.05, 0.4, { tiers: [[256_000, 0.25, 2]] }),
  },
};

/** The regions that these figures are for. Others have other prices, which stay unknown. */
const PRICED_REGIONS = ["International", "Singapore"];

export function findSupplement(address: ModelAddress): Entry | undefined {
  if (!hasEndpoint(address)) return undefined;
  const { catalogue = "" } = findHostOwner(resolveBaseUrl(address)) ?? PROVIDER_FACTS[address.provider];
  const models = SUPPLEMENT[findApiDialect(address) === "qwen" ? "qwen" : catalogue] ?? {};
  const name = address.model.toLowerCase().replace(/-(latest|preview|\d{4}-?\d\d-?\d\d)$/, "");
  return Object.hasOwn(models, name) ? models[name] : undefined;
}

export function findSupplementPrices(
  address: ModelAddress,
  inputTokens: number,
  usual: CacheTerms,
): Prices | undefined {
  const url = resolveBaseUrl(address);
  const { regions } = findHostOwner(url) ?? PROVIDER_FACTS[address.provider];
  if (regions && !PRICED_REGIONS.some((name) => regions[name]?.startsWith(`${url.origin}/`))) return undefined;
  const { tiers = [], read = usual.read, write = usual.write } = findSupplement(address) ?? {};
  const tier = tiers.findLast(([above]) => above === 0 || inputTokens > above);
  if (!tier) return undefined;
  const [, input, output] = tier;
  return { input, output, cacheRead: input * read, cacheWrite: input * write, currency: "USD" };
}
