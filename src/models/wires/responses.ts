import { createOpenAI } from "@ai-sdk/openai";
import { z } from "zod";
import type { Json } from "../../conversation/content.ts";
import { gptVersion, openAiEffort } from "../facts/families.ts";
import { listOf } from "../json.ts";
import type { Connection, Wire } from "./wire.ts";
import { count } from "./chat/usage.ts";
import { repairedItem, repairedStream } from "./responses-repair.ts";
import { sdkPrompt } from "./sdk-prompt.ts";
import { streamSdk } from "./sdk.ts";

const CACHE_MARK = { openai: { promptCacheBreakpoint: { mode: "explicit" } } };

const usageEvent = z.object({
  response: z.object({
    service_tier: z.string().nullish(),
    usage: z.object({
      input_tokens: z.number(),
      input_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
      output_tokens: count,
      output_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
    }),
  }),
});

/** OpenAI's Responses API. Nothing is stored there: reasoning comes back encrypted, and is sent again. */
export function responsesWire({ endpoint, settings, info }: Connection): Wire {
  const { model } = settings;
  return (request, reply, { signal, cacheKey, features, effort, temperature, flex, longCache }) => {
    const onEvent = (event: unknown): void => {
      const { usage, service_tier: tier } = usageEvent.safeParse(event).data?.response ?? {};
      if (!usage) return;
      const { cached_tokens: cacheRead = 0, cache_write_tokens: cacheWrite = 0 } = usage.input_tokens_details ?? {};
      const input = usage.input_tokens - cacheRead - cacheWrite;
      reply.usage = { input, cacheRead, cacheWrite, output: usage.output_tokens };
      reply.reasoning = usage.output_tokens_details?.reasoning_tokens;
      reply.isFlex = tier === "flex";
    };
    const level = openAiEffort(model, effort);
    // The SDK would drop these in silence for a name that it does not know, such as a deployment's.
    const send = endpoint.fetchWith(({ input }) => ({
      input: listOf(input).map(repairedItem) as Json,
      reasoning: level && { effort: level },
      temperature,
      service_tier: flex ? "flex" : undefined,
      prompt_cache_options: longCache ? { ttl: "12h" } : undefined,
      prompt_cache_retention:
        settings.cacheLifetime === "long" && gptVersion(model) < 5.6 && features.use("long-cache") ? "24h" : undefined,
    }));
    const openai = {
      store: false,
      promptCacheKey: cacheKey,
      reasoningSummary: features.use("reasoning-summaries") ? "auto" : undefined,
      forceReasoning: level && settings.effort !== undefined ? true : undefined,
    };
    const call = {
      prompt: sdkPrompt(request, info.cache?.atBreakpoints && features.use("cache-marks") ? CACHE_MARK : undefined),
      // This API is strict by default, which would make every optional argument required.
      tools: request.tools.map((tool) => ({ ...tool, strict: false })),
      maxOutputTokens: settings.maxOutput,
      providerOptions: { openai },
      abortSignal: signal,
    };
    const fetch: typeof send = async (url, init) => repairedStream(await send(url, init), endpoint);
    const provider = createOpenAI({ baseURL: endpoint.base, apiKey: endpoint.key, fetch });
    return streamSdk(provider.responses(model), { ...call, onEvent }, reply, endpoint);
  };
}
