import { createAnthropic } from "@ai-sdk/anthropic";
import { toBudget, type Effort, toLevel } from "../../../agent/model/effort.ts";
import { findHostOwner, PROVIDER_FACTS } from "../../../agent/model/providers.ts";
import { isClaude } from "../../facts/families.ts";
import type { ModelConnection, Wire } from "../wire.ts";
import { buildSdkPrompt, sendThroughSdk } from "../sdk.ts";
import { readReply } from "../events.ts";
import { MessagesReader } from "./reader.ts";

/** These models think by default, but show their thinking only when asked. */
const THINKS_BY_DEFAULT = /claude-(fable|mythos|(opus|sonnet|haiku)-[5-9])/;
/** These models take a level of effort, where earlier ones take a token budget. */
const TAKES_LEVELS = /claude-(fable|mythos|(opus|sonnet|haiku)-([5-9]|4-[6-9]))|minimax-m(3\.|[4-9])/i;
const LEAST_BUDGET = 1024;
/** The share of the reply's limit that thinking may take. */
const THINKING_SHARE = 0.75;

interface Thinking {
  thinking?: { type: string; display?: string; budgetTokens?: number };
  effort?: string;
}

/** Anthropic's Messages API. */
export function createMessagesWire({ endpoint, settings, info }: ModelConnection): Wire {
  // Bedrock, and the gateways in front of it, refuse `eager_input_streaming`.
  const toolStreaming = findHostOwner(endpoint.url) === PROVIDER_FACTS.anthropic;
  return async (request, reply, { signal, features, effort, temperature, longCache, isRefresh }) => {
    const cacheControl = { type: "ephemeral", ttl: longCache ? "1h" : undefined };
    const options = configureThinking(settings.model, effort, info.maxOutput);
    const call = {
      prompt: buildSdkPrompt(request, features.use("cache-marks") ? { anthropic: { cacheControl } } : undefined),
      tools: request.tools,
      // The SDK adds the thinking budget to this limit.
      maxOutputTokens: isRefresh ? 1 : Math.max(1, info.maxOutput - (options.thinking?.budgetTokens ?? 0)),
      providerOptions: { anthropic: { ...options, toolStreaming } },
      abortSignal: signal,
    };
    const send = endpoint.createSdkFetch(() => ({ temperature }));
    const response = await sendThroughSdk(
      (fetch) => createAnthropic({ baseURL: endpoint.base, apiKey: endpoint.key, fetch })(settings.model),
      call,
      (url, init) => send(url, { ...init, headers: dropBetas(init?.headers) }),
    );
    await readReply(response, new MessagesReader(reply, endpoint), reply, endpoint);
  };
}

/** No beta feature is used, but the SDK names one for structured outputs, and Bedrock refuses betas that it lacks. */
function dropBetas(given: RequestInit["headers"]): Headers {
  const headers = new Headers(given);
  headers.delete("anthropic-beta");
  return headers;
}

/** The SDK turns `disabled` into the least that a model allows. */
function configureThinking(model: string, effort: Effort | undefined, maxOutput: number): Thinking {
  const adaptive = { type: "adaptive", display: isClaude(model) ? "summarized" : undefined };
  const disabled = { type: "disabled" };
  if (effort === undefined) return THINKS_BY_DEFAULT.test(model) ? { thinking: adaptive } : {};
  if (TAKES_LEVELS.test(model)) {
    return effort === "off" ? { thinking: disabled, effort: "low" } : { thinking: adaptive, effort: toLevel(effort) };
  }
  if (effort === "off" || maxOutput * THINKING_SHARE < LEAST_BUDGET) return { thinking: disabled };
  const budgetTokens = Math.max(LEAST_BUDGET, Math.min(toBudget(effort), Math.floor(maxOutput * THINKING_SHARE)));
  return { thinking: { type: "enabled", budgetTokens } };
}
