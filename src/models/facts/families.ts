// Facts that follow from a model's name, with or without a gateway's prefix.
import { type Effort, toLevel } from "../../agent/model/effort.ts";

export function isClaude(model: string): boolean {
  return /claude|(^|\/)(opus|sonnet|haiku)\b/i.test(model);
}

export function isQwen(model: string): boolean {
  return /qwen|qwq/i.test(model);
}

/** Returns 5.1 for `gpt-5.1`. Any other family gives NaN, so that every comparison fails. */
export function parseGptVersion(model: string): number {
  return Number(/\bgpt-(\d(?:\.\d)?)(?!\d)/i.exec(model)?.[1]);
}

export function isOpenAiReasoner(model: string): boolean {
  return parseGptVersion(model) >= 5 || /(^|\/)o\d/.test(model);
}

/** From GPT-6 on, only a few models take the effort `none`. The list is that of `@ai-sdk/openai`. */
export function alwaysReasons(model: string): boolean {
  return parseGptVersion(model) >= 6 && !/gpt-6(-sol|-luna|\.1-terra)/i.test(model);
}

/** Returns the `reasoning_effort` for OpenAI and compatible servers, or undefined for GPT models before 5. */
export function toOpenAiEffort(model: string, effort: Effort | undefined): string | undefined {
  if (effort === undefined || parseGptVersion(model) < 5) return undefined;
  if (effort !== "off") return toLevel(effort);
  if (parseGptVersion(model) === 5) return "minimal";
  return alwaysReasons(model) || /(^|\/)o\d|gpt-oss/.test(model) ? "low" : "none";
}

/** Whether changing earlier messages invalidates the model's signed reasoning, as it does with Claude. */
export function signsHistory(provider: string, model: string): boolean {
  return provider === "anthropic" ? !/deepseek/i.test(model) : isClaude(model);
}
