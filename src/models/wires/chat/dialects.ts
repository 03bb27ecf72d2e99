import { toBudget, type Effort, toLevel } from "../../../agent/model/effort.ts";
import type { ProviderFacts } from "../../../agent/model/providers.ts";
import type { Request } from "../../../context/index.ts";
import { alwaysReasons, parseGptVersion, isQwen, toOpenAiEffort } from "../../facts/families.ts";
import type { JsonFields } from "../../../json.ts";
import type { ModelConnection, WireCall } from "../wire.ts";

type Dialect = (call: WireCall, connection: ModelConnection, request: Request) => JsonFields;

/**
 * The fields that each provider adds to Chat Completions, and its own words for the effort. `features.use` is false for
 * a feature that the endpoint lacks. Otherwise it records the use, so that a refusal can be traced to that feature.
 */
export const DIALECTS: Record<NonNullable<ProviderFacts["dialect"]> | "plain", Dialect> = {
  plain({ effort, flex, features }, { settings: { model } }, { tools }) {
    const mayReason = tools.length === 0 || features.use("reasoning-beside-tools");
    return {
      reasoning_effort: mayReason ? toOpenAiEffort(model, effort) : "none",
      service_tier: flex ? "flex" : undefined,
    };
  },

  openai(call, connection, request) {
    const { model, maxOutput } = connection.settings;
    // These models reason by default, and refuse tools unless reasoning is turned off.
    const needsReasoningOffForTools = parseGptVersion(model) >= 5.6;
    if (needsReasoningOffForTools && request.tools.length > 0) call.features.unsupported.add("reasoning-beside-tools");
    const cacheKey = call.features.use("cache-key") ? call.cacheKey : undefined;
    const fields = { max_tokens: null, max_completion_tokens: maxOutput, prompt_cache_key: cacheKey };
    return { ...DIALECTS.plain(call, connection, request), ...fields };
  },

  openrouter: ({ effort, flex, cacheKey, features }, { settings: { model } }, { tools }) => ({
    // Without a session id, a fold may send the conversation to another upstream provider. OpenRouter's own compression
    // is off, because it would cut pinned messages out of the middle.
    session_id: cacheKey,
    plugins: [{ id: "context-compression", enabled: false }],
    reasoning:
      typeof effort === "number"
        ? { max_tokens: effort }
        : effort && { effort: effort === "off" ? (alwaysReasons(model) ? "low" : "none") : effort },
    service_tier: flex ? "flex" : undefined,
    parallel_tool_calls: (isQwen(model) && tools.length > 0 && features.use("parallel-calls")) || undefined,
  }),

  deepseek: ({ effort }) => buildThinkingFields(effort, { hasLevels: true, canBeOff: true }),

  kimi({ effort }, { settings: { model } }) {
    if (/k[3-9]/i.test(model)) return { reasoning_effort: effort && chooseLowOrHigh(effort) };
    return buildThinkingFields(effort, { hasLevels: false, canBeOff: !/thinking|code/i.test(model) });
  },

  glm({ effort }, { settings: { model } }) {
    const isNew = Number(/glm-(\d(?:\.\d)?)/i.exec(model)?.[1]) >= 5.3;
    return buildThinkingFields(effort, { hasLevels: isNew, canBeOff: !isNew });
  },

  qwen: ({ effort, features }, _connection, { tools }) => ({
    ...(effort !== undefined && { enable_thinking: effort !== "off", thinking_budget: toBudget(effort) || undefined }),
    // Both are off unless asked for: a reply would hold one call, and earlier reasoning would be dropped.
    parallel_tool_calls: (tools.length > 0 && features.use("parallel-calls")) || undefined,
    preserve_thinking: features.use("preserved-thinking") || undefined,
  }),

  llamacpp({ effort }) {
    if (effort === undefined) return {};
    const template = {
      enable_thinking: effort !== "off",
      reasoning_effort: effort === "off" ? "low" : toLevel(effort),
    };
    return { chat_template_kwargs: template, thinking_budget_tokens: toBudget(effort) };
  },
};

/** Builds the fields for providers that turn reasoning on or off with `thinking`. */
function buildThinkingFields(
  effort: Effort | undefined,
  { hasLevels, canBeOff }: { hasLevels: boolean; canBeOff: boolean },
): JsonFields {
  if (effort === undefined) return {};
  if (effort === "off" && canBeOff) return { thinking: { type: "disabled" } };
  return { thinking: { type: "enabled" }, reasoning_effort: hasLevels ? chooseLowOrHigh(effort) : undefined };
}

function chooseLowOrHigh(effort: Effort): string {
  return toBudget(effort) <= toBudget("low") ? "low" : "high";
}
