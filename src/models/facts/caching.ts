import { findHostOwner, type ProviderFacts, PROVIDER_FACTS } from "../../agent/model/providers.ts";
import type { ModelSettings } from "../../agent/settings.ts";
import type { ModelInfo } from "../../conversation/measures.ts";
import { findApiDialect, resolveBaseUrl } from "../providers.ts";
import { parseGptVersion, isClaude } from "./families.ts";

export type CacheTerms = NonNullable<ModelInfo["cache"]>;
export type LongCache = Required<Pick<CacheTerms, "write" | "promisedMs">>;
export type ModelAddress = Pick<ModelSettings, "provider" | "baseUrl" | "model">;

const HOUR_MS = 3_600_000;
/** Assumed of unknown endpoints, since most have a cache and a wrong guess only delays folding. */
const DEFAULT_TERMS: CacheTerms = { read: 0.1, write: 1 };
/** A `cache_control` mark lasts this long unless it names a lifetime. */
const MARK_TTL_MS = 300_000;
/** Only Alibaba's commercial models have an explicit cache. */
const COMMERCIAL_QWEN = /qwen[\d.]*-(coder-|vl-)?(max|plus|flash)/i;

/** Whether the endpoint caches this model's input where `cache_control` marks it. */
export function takesCacheControl(address: ModelAddress): boolean {
  const { wire, selfHosted }: ProviderFacts = PROVIDER_FACTS[address.provider];
  if (wire !== "chat" || selfHosted) return wire === "anthropic";
  const dialect = findApiDialect(address);
  return (
    isClaude(address.model) || ((dialect === "qwen" || dialect === "openrouter") && COMMERCIAL_QWEN.test(address.model))
  );
}

/** Returns the default cache terms for this model and endpoint. Known prices override the two price multiples. */
export function describeUsualCache(address: ModelAddress): CacheTerms {
  const { cache, wire } = PROVIDER_FACTS[address.provider];
  if (!takesCacheControl(address))
    return { ...DEFAULT_TERMS, ...cache, ...(keepsCacheForADay(address) && { promisedMs: 24 * HOUR_MS }) };
  return {
    ...DEFAULT_TERMS,
    ...(wire === "chat" ? { write: 1.25 } : cache),
    promisedMs: MARK_TTL_MS,
    isRenewable: true,
  };
}

/** Only Claude's cache is documented to expire at its stated lifetime, and an unknown gateway may keep its own. */
export function expiresAsPromised(address: ModelAddress): boolean {
  return isClaude(address.model) && takesCacheControl(address) && findHostOwner(resolveBaseUrl(address)) !== undefined;
}

/** The longer lifetime that can be bought for this model, and its price as a multiple of plain input. */
export function findLongCache(address: ModelAddress): LongCache | undefined {
  if (isClaude(address.model) && takesCacheControl(address)) return { write: 2, promisedMs: HOUR_MS };
  const hasOption = PROVIDER_FACTS[address.provider].wire === "responses" && parseGptVersion(address.model) >= 5.6;
  return hasOption ? { write: 2.5, promisedMs: 12 * HOUR_MS } : undefined;
}

/** Before GPT-5.6, a day's retention is free, and is the default for accounts without zero data retention. */
function keepsCacheForADay(address: ModelAddress): boolean {
  const version = parseGptVersion(address.model);
  return findApiDialect(address) === "openai" && version >= 4.1 && version < 5.6;
}
