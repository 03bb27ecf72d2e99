import { createOpenAI } from "@ai-sdk/openai";
import { parseGptVersion, toOpenAiEffort } from "../../facts/families.ts";
import { asList, asText, type Json, type JsonFields } from "../../../json.ts";
import { readReply } from "../events.ts";
import { buildSdkPrompt, sendThroughSdk } from "../sdk.ts";
import type { ModelConnection, Wire } from "../wire.ts";
import { ResponsesReader } from "./reader.ts";

const CACHE_MARK = { openai: { promptCacheBreakpoint: { mode: "explicit" } } };

/** OpenAI's Responses API. Nothing is stored there: reasoning comes back encrypted, and is sent again. */
export function createResponsesWire({ endpoint, settings, info }: ModelConnection): Wire {
  const { model } = settings;
  return async (request, reply, { signal, cacheKey, features, effort, temperature, flex, longCache }) => {
    const level = toOpenAiEffort(model, effort);
    // From GPT-5.6 on, a long cache lifetime is a paid 12 hours (`longCache`). Older models offer a free 24 hours, in
    // another field. `features.use` says whether a feature may be sent, and notes it in case the server refuses it.
    const keepsCacheForADay =
      settings.cacheLifetime === "long" && parseGptVersion(model) < 5.6 && features.use("long-cache");
    // These are set directly, because the SDK silently drops them for unknown model names, such as a deployment's.
    const send = endpoint.createSdkFetch(({ input }) => ({
      input: asList(input).map(repairItem) as Json,
      reasoning: level && { effort: level },
      temperature,
      service_tier: flex ? "flex" : undefined,
      prompt_cache_options: longCache ? { ttl: "12h" } : undefined,
      prompt_cache_retention: keepsCacheForADay ? "24h" : undefined,
    }));
    const openai = {
      store: false,
      promptCacheKey: features.use("cache-key") ? cacheKey : undefined,
      reasoningSummary: features.use("reasoning-summaries") ? "auto" : undefined,
      forceReasoning: level && settings.effort !== undefined ? true : undefined,
    };
    const call = {
      prompt: buildSdkPrompt(
        request,
        info.cache?.atBreakpoints && features.use("cache-marks") ? CACHE_MARK : undefined,
      ),
      // This API is strict by default, which would make every optional argument required.
      tools: request.tools.map((tool) => ({ ...tool, strict: false })),
      maxOutputTokens: settings.maxOutput,
      providerOptions: { openai },
      abortSignal: signal,
    };
    const response = await sendThroughSdk(
      (fetch) => createOpenAI({ baseURL: endpoint.base, apiKey: endpoint.key, fetch }).responses(model),
      call,
      send,
    );
    await readReply(response, new ResponsesReader(reply, endpoint), reply, endpoint);
  };
}

/** The SDK leaves out fields that OpenAI's schema requires. OpenAI does without them, but other servers do not. */
function repairItem(item: JsonFields): JsonFields {
  const parts = asList(item.content);
  if (item.role === "user") {
    const content = parts.map((part) => (part.type === "input_image" ? { ...part, detail: "auto" } : part));
    return { ...item, content: content as Json };
  }
  if (item.role !== "assistant" || parts.length === 0) return item;
  if (!item.id) return { ...item, type: "message", content: parts.map(({ text }) => asText(text)).join("") };
  const content = parts.map((part) => ({ ...part, annotations: [] }));
  return { ...item, type: "message", status: "completed", content: content as Json };
}
