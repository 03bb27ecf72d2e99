import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { z } from "zod";
import type { Connection, Wire } from "../wire.ts";
import { count } from "./chat-usage.ts";
import { sdkPrompt } from "./sdk-prompt.ts";
import { streamSdk } from "./sdk.ts";

const THINKS = /gemini-(2\.5|[3-9])/;

const usageEvent = z.object({
  usageMetadata: z.object({
    promptTokenCount: z.number(),
    cachedContentTokenCount: count,
    candidatesTokenCount: count,
    thoughtsTokenCount: count,
  }),
});

/** Gemini's generateContent. The SDK puts Google's placeholder on calls that have no signature. */
export function geminiWire({ endpoint, settings }: Connection): Wire {
  const provider = createGoogleGenerativeAI({ baseURL: endpoint.base, apiKey: endpoint.key, fetch: endpoint.fetch });
  const thinkingConfig = THINKS.test(settings.model) ? { includeThoughts: true } : undefined;

  return (request, reply, { signal }) => {
    const onEvent = (event: unknown): void => {
      const usage = usageEvent.safeParse(event).data?.usageMetadata;
      if (!usage) return;
      const cacheRead = usage.cachedContentTokenCount;
      const output = usage.candidatesTokenCount + usage.thoughtsTokenCount;
      reply.usage = { input: usage.promptTokenCount - cacheRead, cacheRead, cacheWrite: 0, output };
      reply.reasoning = usage.thoughtsTokenCount;
    };
    const call = {
      prompt: sdkPrompt(request),
      tools: request.tools,
      maxOutputTokens: settings.maxOutput,
      providerOptions: { google: { thinkingConfig } },
      abortSignal: signal,
    };
    return streamSdk(provider(settings.model), { ...call, onEvent }, reply, endpoint);
  };
}
