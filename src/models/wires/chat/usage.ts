import { z } from "zod";
import type { Usage } from "../../../conversation/measures.ts";

/** A missing or invalid count is read as 0. */
export const count = z.number().nonnegative().catch(0);

const chatUsage = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  prompt_tokens_details: z
    .object({ cached_tokens: count, cache_write_tokens: count, cache_creation_input_tokens: count })
    .nullish(),
  prompt_cache_hit_tokens: count,
  cached_tokens: count,
  // Gateways pass on Anthropic's names.
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});

/** Splits any provider's `usage` into input, cache reads, cache writes and output. Undefined without an input count. */
export function readChatUsage(raw: unknown): Usage | undefined {
  const { data: usage } = chatUsage.safeParse(raw);
  if (!usage) return undefined;
  const details = usage.prompt_tokens_details;
  const cacheRead =
    details?.cached_tokens || usage.prompt_cache_hit_tokens || usage.cached_tokens || usage.cache_read_input_tokens;
  const cacheWrite =
    details?.cache_write_tokens || details?.cache_creation_input_tokens || usage.cache_creation_input_tokens;
  const cached = cacheRead + cacheWrite;
  const prompt = usage.prompt_tokens || usage.input_tokens;
  const completion = usage.completion_tokens || usage.output_tokens;
  if (prompt + cached === 0) return undefined;

  const promptExcludesCache = usage.prompt_tokens < cached || usage.total_tokens === prompt + cached + completion;
  const input = promptExcludesCache ? prompt : prompt - cached;
  // Some servers count reasoning tokens only in the total.
  return { input, cacheRead, cacheWrite, output: Math.max(completion, usage.total_tokens - input - cached) };
}

const reasoningCount = z.union([
  z
    .object({ completion_tokens_details: z.object({ reasoning_tokens: z.number().nonnegative() }) })
    .transform((usage) => usage.completion_tokens_details),
  z.object({ reasoning_tokens: z.number().nonnegative() }),
]);

export function readReasoningTokens(raw: unknown): number | undefined {
  return reasoningCount.safeParse(raw).data?.reasoning_tokens;
}

const charge = z.object({
  cost: z.number().nonnegative(),
  is_byok: z.boolean().nullish(),
  cost_details: z.object({ upstream_inference_cost: z.number().nonnegative().nullish() }).nullish(),
});

/**
 * Reads what OpenRouter charged. With the user's own provider key (`is_byok`), `cost` is only OpenRouter's fee, so the
 * upstream cost is added. If that is missing, the charge is unknown.
 */
export function readCost(raw: unknown): number | undefined {
  const { data } = charge.safeParse(raw);
  const upstream = data?.cost_details?.upstream_inference_cost;
  if (!data?.is_byok) return data?.cost || (upstream ?? data?.cost);
  return upstream ? data.cost + upstream : undefined;
}
