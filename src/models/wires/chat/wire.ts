import { findApiDialect } from "../../providers.ts";
import { takesCacheControl } from "../../facts/caching.ts";
import { type JsonFields, mergeFields } from "../../../json.ts";
import { readReply } from "../events.ts";
import type { ModelConnection, Wire, WireCall } from "../wire.ts";
import { DIALECTS } from "./dialects.ts";
import { buildChatMessages, type MessageRules } from "./messages.ts";
import { ChatReader } from "./reader.ts";

/** These models refuse an earlier turn that has no `reasoning_content`, at any endpoint. */
const REQUIRES_REASONING = /deepseek-(v[4-9]|reasoner|flash)|kimi-k([3-9]|2\.[5-9]|2-thinking)/i;

/** Chat Completions, in each provider's dialect. */
export function createChatWire(connection: ModelConnection): Wire {
  const { endpoint, settings, info } = connection;
  const dialect = findApiDialect(settings);
  return async (request, reply, call) => {
    const { features, temperature, signal } = call;
    const { model } = settings;
    const defaultMaxOutput = settings.maxOutput ?? (features.use("unlimited-reply") ? undefined : info.maxOutput);
    // A cache refresh asks for one token, unless an effort is set: gateways refuse a limit below the reasoning budget.
    const maxOutput = call.isRefresh && call.effort === undefined ? 1 : defaultMaxOutput;
    const body: JsonFields = {
      model,
      [maxOutput && !features.use("max-tokens") ? "max_completion_tokens" : "max_tokens"]: maxOutput,
      temperature,
      messages: buildChatMessages(request, chooseMessageRules(connection, call)),
      tools:
        request.tools.length > 0
          ? request.tools.map((tool) => ({ type: "function", function: { ...tool } }))
          : undefined,
      stream: true,
      stream_options: features.use("usage-option") ? { include_usage: true } : undefined,
    };
    const dialectFields = DIALECTS[dialect ?? "plain"](call, connection, request);
    const response = await endpoint.post("/chat/completions", mergeFields(body, dialectFields), signal);
    const reader = new ChatReader(reply, endpoint, maxOutput);
    await readReply(response, reader, reply, endpoint).finally(() => {
      // Other endpoints give a cost in other units.
      if (dialect === "openrouter") reply.billed = reader.cost;
    });
  };
}

function chooseMessageRules({ settings, info }: ModelConnection, { features, longCache }: WireCall): MessageRules {
  const dialect = findApiDialect(settings);
  const mark = takesCacheControl(settings)
    ? { cache_control: { type: "ephemeral", ttl: longCache ? "1h" : undefined } }
    : dialect === "openai" && info.cache?.atBreakpoints && { prompt_cache_breakpoint: { mode: "explicit" } };
  const isRequired = dialect === "deepseek" || (dialect !== "openrouter" && REQUIRES_REASONING.test(settings.model));
  return {
    features,
    cacheMark: mark && features.use("cache-marks") ? mark : undefined,
    reasoning:
      isRequired || !features.use("turns-without-reasoning")
        ? "required"
        : features.use("reasoning-sent-back")
          ? "accepted"
          : "refused",
  };
}
