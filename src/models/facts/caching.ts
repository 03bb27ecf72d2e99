import { type ProviderFacts, PROVIDER_FACTS } from "../../agent/model/providers.ts";
import type { ModelSettings } from "../../agent/settings.ts";
import type { ModelInfo } from "../../conversation/measures.ts";
import { dialectOf } from "../providers.ts";
import { gptVersion, isClaude } from "./families.ts";

export type Cache = NonNullable<ModelInfo["cache"]>;
type Subject = Pick<ModelSettings, "provider" | "baseUrl" | "model">;

const HOUR_MS = 3_600_000;
/** Most endpoints cache a prefix. Assuming so errs towards folding late, which never raises a bill by much. */
const USUAL: Cache = { read: 0.1, write: 1, lifetimeMs: 300_000 };
/** Alibaba's own models. The open ones have no explicit cache. */
const COMMERCIAL_QWEN = /qwen[\d.]*-(coder-|vl-)?(max|plus|flash)/i;

/** Whether the endpoint caches this model's input where `cache_control` marks it. */
export function takesCacheControl(subject: Subject): boolean {
  const { wire, selfHosted }: ProviderFacts = PROVIDER_FACTS[subject.provider];
  if (wire !== "chat" || selfHosted) return wire === "anthropic";
  const dialect = dialectOf(subject);
  return (
    isClaude(subject.model) || ((dialect === "qwen" || dialect === "openrouter") && COMMERCIAL_QWEN.test(subject.model))
  );
}

/** How this model is cached here, as far as its prices do not say. */
export function usualCache(subject: Subject): Cache {
  const { cache, wire } = PROVIDER_FACTS[subject.provider];
  if (wire === "chat" && takesCacheControl(subject)) return { ...USUAL, write: 1.25 };
  return { ...USUAL, ...cache, ...(keepsCacheForADay(subject) && { lifetimeMs: 24 * HOUR_MS }) };
}

/** The longer lifetime that can be bought for this model, and its price as a multiple of plain input. */
export function longCache(subject: Subject): Pick<Cache, "write" | "lifetimeMs"> | undefined {
  if (isClaude(subject.model) && takesCacheControl(subject)) return { write: 2, lifetimeMs: HOUR_MS };
  const hasOption = PROVIDER_FACTS[subject.provider].wire === "responses" && gptVersion(subject.model) >= 5.6;
  return hasOption ? { write: 2.5, lifetimeMs: 12 * HOUR_MS } : undefined;
}

/** Before GPT-5.6 that is free, and the default of accounts without zero data retention. */
function keepsCacheForADay(subject: Subject): boolean {
  const version = gptVersion(subject.model);
  return dialectOf(subject) === "openai" && version >= 4.1 && version < 5.6;
}
