// Optional features of a request, such as a temperature, and how each is dropped when an endpoint refuses it.
import * as l10n from "@vscode/l10n";
import type { Effort } from "../../agent/model/effort.ts";
import { type CallOptions, ModelError, type ModelErrorKind } from "../../agent/model/model.ts";
import { PROVIDER_FACTS } from "../../agent/model/providers.ts";
import type { ModelSettings } from "../../agent/settings.ts";
import type { Request } from "../../context/index.ts";
import type { ModelInfo } from "../../conversation/measures.ts";
import { refusesSignature } from "../endpoint/failures.ts";
import { findLongCache } from "../facts/caching.ts";
import { isClaude, isOpenAiReasoner } from "../facts/families.ts";
import { findApiDialect } from "../providers.ts";

interface Feature {
  /** Matches the error with which an endpoint refuses this feature. */
  refusal: RegExp;
  /** The kind of error that such a refusal is sorted into, if not `request`. */
  kind?: ModelErrorKind;
  /** Tells the user what is lost without the feature. Absent where they would notice nothing. */
  loss?: (model: string) => string;
}

const EFFORT =
  /reasoning[_. ]effort|reasoning is mandatory|think(ing)?\b|thinking.?(budget|level|config)|output_config|'reasoning'/i;

/** The features are dropped in this order, when an error matches several. */
const FEATURES = {
  "tool-named-search": { refusal: /tool names are not allowed to be/i },
  // Without a limit, OpenRouter wants credit for the longest reply that the model could write.
  "unlimited-reply": { refusal: /fewer max_tokens/i, kind: "billing" },
  "parallel-calls": { refusal: /parallel_tool_calls/i },
  "preserved-thinking": { refusal: /preserve_thinking/i },
  "reasoning-beside-tools": {
    refusal: /tools with reasoning_effort/i,
    loss: (model) =>
      l10n.t(
        "{0} cannot reason beside tools on Chat Completions, so reasoning is off. The provider openai has both.",
        model,
      ),
  },
  "reasoning-summaries": { refusal: /verified.*reasoning summar|reasoning\.summary/i },
  "turns-without-reasoning": { refusal: /reasoning_content\W+(is missing|.{0,40}must be passed back)/i },
  "reasoning-sent-back": {
    refusal: /reasoning_content|reasoning_details|thinking_blocks|messages\W.{0,40}\breasoning\b/i,
  },
  temperature: {
    refusal: /temperature/i,
    loss: (model) => l10n.t("{0} does not take this temperature, so it uses its own.", model),
  },
  "reasoning-off": { refusal: EFFORT },
  effort: {
    refusal: EFFORT,
    loss: (model) => l10n.t("{0} does not take this reasoning effort, so it uses its own.", model),
  },
  "long-cache": {
    refusal: /\bttl\b|prompt_cache_(options|retention)/i,
    loss: (model) => l10n.t("{0} has no long cache lifetime here, so the usual one applies.", model),
  },
  "cache-marks": {
    refusal: /cache_control|cache_breakpoint|prompt caching|content.{0,60}(be|expected) (a )?(valid )?string/i,
    loss: (model) => l10n.t("This endpoint takes no cache marks, so the input of {0} may be billed in full.", model),
  },
  "cache-key": { refusal: /prompt_cache_key/i },
  flex: {
    refusal: /service_?tier|\bflex\b/i,
    loss: (model) => l10n.t("{0} has no flex tier here, so the usual prices apply.", model),
  },
  "user-after-result": { refusal: /role 'user' after role 'tool'|roles must alternate/i },
  "empty-text": { refusal: /text (content blocks|field).{0,80}(non-empty|is blank)|content.{0,30}not be empty/i },
  "usage-option": { refusal: /stream[_ ]options|include_usage/i },
  "max-tokens": { refusal: /max_completion_tokens\W+instead/i },
} satisfies Record<string, Feature>;

export type FeatureName = keyof typeof FEATURES;

/** A summary's reasoning is assumed to cost this many input tokens: 2,000 output tokens at five times the price. */
const SUMMARY_REASONING_COST = 10_000;

/** The user's settings for one call, without those that the endpoint has refused. */
export interface CallTuning {
  effort?: Effort;
  temperature?: number;
  flex: boolean;
  longCache: boolean;
}

/** Tracks which optional features one call uses, so that a refused one can be dropped. */
export class Features {
  readonly unsupported: Set<FeatureName>;
  readonly #used = new Set<FeatureName>();

  constructor(unsupported: Iterable<FeatureName>) {
    this.unsupported = new Set(unsupported);
  }

  /** Returns whether the feature may be used, and if so records that it was. */
  use(name: FeatureName): boolean {
    if (!this.unsupported.has(name)) this.#used.add(name);
    return !this.unsupported.has(name);
  }

  /** Marks the feature that `error` refuses as unsupported. Returns false if it names none that was used. */
  dropRefused(error: unknown): boolean {
    if (!(error instanceof ModelError) || refusesSignature(error)) return false;
    const suspects = Object.entries<Feature>(FEATURES).filter(
      ([name, { kind = "request" }]) => this.#used.has(name as FeatureName) && kind === error.kind,
    );
    // The error's message is tried before its whole body, which may quote the entire request.
    const { param = "", words = "", body = "" } = error.details.said ?? {};
    const matches = [`${param} ${words}`, body].flatMap((text) =>
      suspects.filter(([, { refusal }]) => refusal.test(text)),
    );
    const refused = matches[0]?.[0] as FeatureName | undefined;
    this.#used.clear();
    if (refused) this.unsupported.add(refused);
    return refused !== undefined;
  }
}

export function describeLoss(name: FeatureName, model: string): string | undefined {
  const feature: Feature = FEATURES[name];
  return feature.loss?.(model);
}

export function chooseTuning(settings: ModelSettings, effort: Effort | undefined, features: Features): CallTuning {
  const { temperature, flex = false, cacheLifetime } = settings;
  if (flex && !mayHaveFlex(settings)) features.unsupported.add("flex");
  const supportedEffort = effort === "off" && !features.use("reasoning-off") ? "low" : effort;
  return {
    effort: supportedEffort !== undefined && features.use("effort") ? supportedEffort : undefined,
    temperature: temperature !== undefined && features.use("temperature") ? temperature : undefined,
    flex: flex && features.use("flex"),
    longCache: cacheLifetime === "long" && findLongCache(settings) !== undefined && features.use("long-cache"),
  };
}

function mayHaveFlex(settings: ModelSettings): boolean {
  const { wire } = PROVIDER_FACTS[settings.provider];
  return (
    wire !== "anthropic" && wire !== "ollama" && [undefined, "openai", "openrouter"].includes(findApiDialect(settings))
  );
}

/** A summary gets the least reasoning, unless asking for that would cost more than it saves. */
export function chooseEffort(
  settings: ModelSettings,
  info: ModelInfo,
  request: Request,
  { summary }: CallOptions,
): Effort | undefined {
  const { provider, model, effort } = settings;
  if (!summary) return effort;
  // These models cache per effort, so changing the effort pays for the whole request again.
  const lostCacheSaving =
    isClaude(model) || isOpenAiReasoner(model) ? summary.cachedTokens * (1 - (info.cache?.read ?? 1)) : 0;
  if (lostCacheSaving > SUMMARY_REASONING_COST) return effort;
  const isUnknownServer = PROVIDER_FACTS[provider].wire === "chat" && !findApiDialect(settings);
  const hasReasoned = request.messages.some(
    (message) => message.role === "assistant" && message.parts.some(({ type }) => type === "reasoning"),
  );
  return isUnknownServer && effort === undefined && !hasReasoned ? undefined : "off";
}
