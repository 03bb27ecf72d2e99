import { sumInputTokens } from "../../../src/conversation/measures.ts";
import { chatProtocol, openAiUsage, readChat } from "./chat.ts";
import { digest } from "./prefix-cache.ts";
import { demand, inTwo, type ServerOptions, startServer, withRules } from "./server.ts";
import { glmRules, kimiRules, openAiRules, qwenRules, type Rules } from "./rules.ts";

const repliesIn = (body: any): any[] => body.messages.filter((message: any) => message.role === "assistant");

/** Wants every turn's reasoning back, and reports the cache in fields of its own. */
export function startDeepSeekServer(options: ServerOptions, ...rules: Rules[]) {
  const protocol = chatProtocol({
    usageOf: (usage) => ({
      prompt_tokens: sumInputTokens(usage),
      completion_tokens: usage.output,
      prompt_cache_hit_tokens: usage.cacheRead,
      prompt_cache_miss_tokens: usage.input,
    }),
  });
  const read = (body: any) => {
    // api-docs.deepseek.com/guides/thinking_mode.
    const isWhole = repliesIn(body).every((reply) => typeof reply.reasoning_content === "string");
    demand(isWhole || !body.tools, "The `reasoning_content` in the thinking mode must be passed back to the API.");
    return readChat(body);
  };
  return startServer(withRules({ ...protocol, read }, ...rules), options);
}

export const startKimiServer = (options: ServerOptions) => startDeepSeekServer(options, kimiRules);
export const startGlmServer = (options: ServerOptions) => startServer(withRules(chatProtocol(), glmRules), options);

export const startQwenServer = (options: ServerOptions) =>
  startServer(withRules(chatProtocol(), qwenRules), limitQwenCalls(options));

/** At Alibaba, a reply holds only one call unless the request asks for more. */
function limitQwenCalls(options: ServerOptions): ServerOptions {
  const respond: ServerOptions["respond"] = async (body, index) => {
    const reply = await options.respond(body, index);
    const isLimited = body.model.includes("qwen") && !body.parallel_tool_calls;
    return isLimited && "calls" in reply ? { ...reply, calls: reply.calls?.slice(0, 1) } : reply;
  };
  return { ...options, respond };
}

/** OpenAI itself: it knows neither `max_tokens` nor a field for reasoning. */
export function startOpenAiChatServer(options: ServerOptions) {
  const read = (body: any) => {
    demand(!("max_tokens" in body), "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.");
    // onyx-dot-app/onyx#15008.
    demand(
      !body.tools || !/^gpt-(5\.6|6)/.test(body.model) || body.reasoning_effort === "none",
      "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions.",
    );
    demand(
      repliesIn(body).every((reply) => !("reasoning_content" in reply)),
      "Unknown parameter: 'reasoning_content'.",
    );
    return readChat(body);
  };
  return startServer(
    withRules({ ...chatProtocol({ reasoningOf: () => [] }), read, billsWrites: true }, openAiRules),
    options,
  );
}

/** In front of Claude: signed reasoning details, a cache only at marks, and the amount charged. */
export function startOpenRouterServer(options: ServerOptions) {
  const detail = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 };
  const protocol = chatProtocol({
    usageOf: (usage) => ({ ...openAiUsage(usage), cost: usage.output / 1e6 }),
    reasoningOf: (whole) => [
      ...inTwo(whole).map((text) => ({ reasoning: text, reasoning_details: [{ ...detail, text, signature: "" }] })),
      { reasoning_details: [{ ...detail, signature: digest(whole) }] },
    ],
  });
  const read = (body: any) => {
    // It passes a Qwen model's requests on to Alibaba: QwenLM/qwen-code#384.
    if (body.model.startsWith("qwen/")) qwenRules(body, {});
    // OpenRouterTeam/docs, reasoning-tokens.mdx and prompt-caching.mdx.
    for (const { text, signature } of repliesIn(body).flatMap((reply) => reply.reasoning_details ?? [])) {
      demand(signature === digest(text), "Invalid `signature` in `thinking` block.");
    }
    const marks = body.messages.map(
      ({ content }: any) => Array.isArray(content) && content.some((part) => part.cache_control),
    );
    demand(marks.filter(Boolean).length <= 4, "A maximum of 4 blocks with cache_control may be provided.");
    return readChat(body).map((segment, at) => ({ ...segment, stored: marks[at - 1] ?? false }));
  };
  return startServer({ ...protocol, read, billsWrites: true }, limitQwenCalls(options));
}

export function startLlamaCppServer(options: ServerOptions) {
  const routes = { "/props": { default_generation_settings: { n_ctx: options.contextWindow } }, ...options.routes };
  const overflow = (tokens: number, window: number) =>
    `request (${tokens} tokens) exceeds the available context size (${window} tokens), try increasing it`;
  return startServer({ ...chatProtocol(), overflow }, { ...options, routes });
}
