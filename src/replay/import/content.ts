import type { Usage } from "../../conversation/measures.ts";
import { asCount, asFields, asText, type Fields, isFields } from "./fields.ts";
import type { Skip } from "./format.ts";

/** Content is a string or a list of parts in every format. A part that is no text, such as an image, is named. */
export function textOfContent(content: unknown, skip: Skip): string {
  if (!Array.isArray(content)) return isFields(content) ? JSON.stringify(content) : (asText(content) ?? "");
  return content
    .map((part) => {
      const fields = asFields(part);
      const text = asText(part) ?? asText(fields.text) ?? asText(fields.refusal);
      if (text !== undefined) return text;
      skip(`content/${typeOf(fields)}`);
      return `[${typeOf(fields)}]`;
    })
    .join("\n");
}

export function typeOf(record: Fields): string {
  return asText(record.type) ?? "untyped";
}

/** Puts the usage of Anthropic, OpenAI, DeepSeek and Codex into buckets that do not overlap. */
export function usageOf(value: unknown): Usage | undefined {
  const usage = asFields(value);
  const output = asCount(usage.output_tokens ?? usage.completion_tokens ?? usage.output);
  const input = asCount(usage.prompt_tokens ?? usage.input_tokens ?? usage.input_total);
  const details = asFields(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const cacheRead = asCount(
    details.cached_tokens ??
      usage.cached_input_tokens ??
      usage.prompt_cache_hit_tokens ??
      usage.cache_read_input_tokens ??
      usage.cache_read,
  );
  const cacheWrite = asCount(
    details.cache_write_tokens ??
      usage.cache_write_input_tokens ??
      usage.cache_creation_input_tokens ??
      usage.cache_write,
  );
  if (input + cacheRead + cacheWrite + output === 0) return undefined;
  // Only Anthropic counts cached tokens apart from the input.
  const isApart =
    !("prompt_tokens" in usage) && ("cache_read_input_tokens" in usage || "cache_creation_input_tokens" in usage);
  return { input: isApart ? input : Math.max(0, input - cacheRead - cacheWrite), cacheRead, cacheWrite, output };
}
