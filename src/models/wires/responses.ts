import { createOpenAI } from "@ai-sdk/openai";
import { z } from "zod";
import { ModelError } from "../../agent/model/model.ts";
import type { Connection, Wire } from "../wire.ts";
import { count } from "./chat-usage.ts";
import { sdkPrompt } from "./sdk-prompt.ts";
import { streamSdk } from "./sdk.ts";

const CACHE_MARK = { openai: { promptCacheBreakpoint: { mode: "explicit" } } };

const usageEvent = z.object({
  response: z.object({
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
  const provider = createOpenAI({ baseURL: endpoint.base, apiKey: endpoint.key, fetch: endpoint.fetch });
  const cacheMark = info.cache?.atBreakpoints ? CACHE_MARK : undefined;
  let reasoningSummary: string | undefined = "auto";

  const send: Wire = (request, reply, { signal, cacheKey }) => {
    const onEvent = (event: unknown): void => {
      const usage = usageEvent.safeParse(event).data?.response.usage;
      if (!usage) return;
      const { cached_tokens: cacheRead = 0, cache_write_tokens: cacheWrite = 0 } = usage.input_tokens_details ?? {};
      const input = usage.input_tokens - cacheRead - cacheWrite;
      reply.usage = { input, cacheRead, cacheWrite, output: usage.output_tokens };
      reply.reasoning = usage.output_tokens_details?.reasoning_tokens;
    };
    const call = {
      prompt: sdkPrompt(request, cacheMark),
      // This API is strict by default, which would make every optional argument required.
      tools: request.tools.map((tool) => ({ ...tool, strict: false })),
      maxOutputTokens: settings.maxOutput,
      providerOptions: { openai: { store: false, promptCacheKey: cacheKey, reasoningSummary } },
      abortSignal: signal,
    };
    return streamSdk(provider.responses(settings.model), { ...call, onEvent }, reply, endpoint);
  };

  return (request, reply, options) =>
    send(request, reply, options).catch((error: unknown) => {
      // Only verified organisations may see summaries of reasoning.
      if (!(error instanceof ModelError && /verified.*reasoning summar/i.test(error.message))) throw error;
      reasoningSummary = undefined;
      return send(request, reply, options);
    });
}
