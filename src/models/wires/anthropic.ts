import { createAnthropic } from "@ai-sdk/anthropic";
import { z } from "zod";
import { budgetOf, type Effort, levelOf } from "../../agent/model/effort.ts";
import { isClaude } from "../facts/families.ts";
import { fieldsOf } from "../json.ts";
import type { Connection, Wire } from "./wire.ts";
import { sdkPrompt } from "./sdk-prompt.ts";
import { streamSdk } from "./sdk.ts";

/** These think unasked, but show none of it unless asked. */
const THINKS_BY_DEFAULT = /claude-(fable|mythos|(opus|sonnet|haiku)-[5-9])/;
/** These take a level of effort, and earlier models a budget. */
const TAKES_LEVELS = /claude-(fable|mythos|(opus|sonnet|haiku)-([5-9]|4-[6-9]))|minimax-m(3\.|[4-9])/i;
const LEAST_BUDGET = 1024;
/** The share of the reply's limit that thinking may take. */
const THINKING_SHARE = 0.75;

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

interface Thinking {
  thinking?: { type: string; display?: string; budgetTokens?: number };
  effort?: string;
}

/** Anthropic's Messages API. */
export function anthropicWire({ endpoint, settings, info }: Connection): Wire {
  return async (request, reply, { signal, features, effort, temperature, longCache }) => {
    let hasStopped = false;
    // The first event reports the input, and later ones whatever has changed since.
    const onEvent = (event: unknown): void => {
      hasStopped ||= fieldsOf(event).type === "message_stop";
      const reported = usageEvent.safeParse(event).data?.usage;
      if (!reported) return;
      reply.reasoning = reported.output_tokens_details?.thinking_tokens ?? reply.reasoning;
      const output = reported.output_tokens || (reply.usage?.output ?? 0);
      // Gateways send zeros, at the start or at the end, for what they do not know then.
      if (reported.input_tokens || reported.cache_read_input_tokens || reported.cache_creation_input_tokens) {
        reply.usage = {
          input: reported.input_tokens ?? reply.usage?.input ?? 0,
          cacheRead: reported.cache_read_input_tokens ?? reply.usage?.cacheRead ?? 0,
          cacheWrite: reported.cache_creation_input_tokens ?? reply.usage?.cacheWrite ?? 0,
          output,
        };
      } else if (reply.usage) reply.usage.output = output;
    };
    const cacheControl = { type: "ephemeral", ttl: longCache ? "1h" : undefined };
    const options = thinkingFor(settings.model, effort, info.maxOutput);
    const call = {
      prompt: sdkPrompt(request, features.use("cache-marks") ? { anthropic: { cacheControl } } : undefined),
      tools: request.tools,
      // The SDK adds the budget to this.
      maxOutputTokens: Math.max(1, info.maxOutput - (options.thinking?.budgetTokens ?? 0)),
      providerOptions: { anthropic: { ...options } },
      abortSignal: signal,
    };
    const fetch = endpoint.fetchWith(() => ({ temperature }));
    const model = createAnthropic({ baseURL: endpoint.base, apiKey: endpoint.key, fetch })(settings.model);
    await streamSdk(model, { ...call, onEvent }, reply, endpoint);
    if (hasStopped) reply.finish ??= "complete";
  };
}

/** The SDK turns `disabled` into the least that a model allows. */
function thinkingFor(model: string, effort: Effort | undefined, maxOutput: number): Thinking {
  const adaptive = { type: "adaptive", display: isClaude(model) ? "summarized" : undefined };
  const disabled = { type: "disabled" };
  if (effort === undefined) return THINKS_BY_DEFAULT.test(model) ? { thinking: adaptive } : {};
  if (TAKES_LEVELS.test(model)) {
    return effort === "off" ? { thinking: disabled, effort: "low" } : { thinking: adaptive, effort: levelOf(effort) };
  }
  if (effort === "off" || maxOutput * THINKING_SHARE < LEAST_BUDGET) return { thinking: disabled };
  const budgetTokens = Math.max(LEAST_BUDGET, Math.min(budgetOf(effort), Math.floor(maxOutput * THINKING_SHARE)));
  return { thinking: { type: "enabled", budgetTokens } };
}
