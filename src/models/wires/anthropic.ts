import { createAnthropic } from "@ai-sdk/anthropic";
import { z } from "zod";
import type { Connection, Wire } from "../wire.ts";
import { sdkPrompt } from "./sdk-prompt.ts";
import { streamSdk } from "./sdk.ts";

const CACHE_MARK = { anthropic: { cacheControl: { type: "ephemeral" } } };
/** These think unasked, but show none of it unless asked. */
const THINKS_BY_DEFAULT = /claude-(fable|mythos|(opus|sonnet)-[5-9])/;

const usage = z.object({
  input_tokens: z.number().nullish(),
  cache_read_input_tokens: z.number().nullish(),
  cache_creation_input_tokens: z.number().nullish(),
  output_tokens: z.number().nullish(),
  output_tokens_details: z.object({ thinking_tokens: z.number().nullish() }).nullish(),
});
const usageEvent = z.union([
  z.object({ usage }),
  z.object({ message: z.object({ usage }) }).transform((e) => e.message),
]);

/** Anthropic's Messages API. */
export function anthropicWire({ endpoint, settings, info }: Connection): Wire {
  const model = createAnthropic({ baseURL: endpoint.base, apiKey: endpoint.key, fetch: endpoint.fetch })(
    settings.model,
  );
  const thinking = THINKS_BY_DEFAULT.test(settings.model) ? { type: "adaptive", display: "summarized" } : undefined;

  return (request, reply, { signal }) => {
    // The first event reports the input, and later ones whatever has changed since.
    const onEvent = (event: unknown): void => {
      const reported = usageEvent.safeParse(event).data?.usage;
      if (!reported) return;
      reply.reasoning = reported.output_tokens_details?.thinking_tokens ?? reply.reasoning;
      reply.usage = {
        input: reported.input_tokens ?? reply.usage?.input ?? 0,
        cacheRead: reported.cache_read_input_tokens ?? reply.usage?.cacheRead ?? 0,
        cacheWrite: reported.cache_creation_input_tokens ?? reply.usage?.cacheWrite ?? 0,
        output: reported.output_tokens ?? reply.usage?.output ?? 0,
      };
    };
    const call = {
      prompt: sdkPrompt(request, CACHE_MARK),
      tools: request.tools,
      maxOutputTokens: info.maxOutput,
      providerOptions: { anthropic: { thinking } },
      abortSignal: signal,
    };
    return streamSdk(model, { ...call, onEvent }, reply, endpoint);
  };
}
