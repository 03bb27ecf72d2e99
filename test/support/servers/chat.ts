import { sumInputTokens, type Usage } from "../../../src/conversation/measures.ts";
import type { Segment } from "./prefix-cache.ts";
import { bearer, demand, inTwo, type Protocol, type ServerOptions, sse, startServer } from "./server.ts";

/** OpenAI's Chat Completions, as most compatible servers speak it. */
export function chatProtocol({
  usageOf = openAiUsage,
  reasoningOf = (text: string): object[] => inTwo(text).map((piece) => ({ reasoning_content: piece })),
} = {}): Protocol {
  return {
    basePath: "/v1",
    path: /^\/v1\/chat\/completions$/,
    keyOf: bearer,
    read: (body) => readChat(body),
    overflow: (tokens, window) =>
      `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens.`,
    error: (message, param) => ({ error: { message, type: "invalid_request_error", param } }),
    stream({ id, text, reasoning, calls, end, usage }, body) {
      const chunk = (rest: object) => sse({ id: `chat-${id}`, object: "chat.completion.chunk", ...rest });
      const deltas = [
        { role: "assistant", content: "" },
        ...(reasoning ? reasoningOf(reasoning) : []),
        ...inTwo(text).map((content) => ({ content })),
        ...calls.flatMap((call, index) =>
          [
            { index, id: `call_${id}_${index}`, type: "function", function: { name: call.name, arguments: "" } },
            ...inTwo(call.arguments).map((piece) => ({ index, function: { arguments: piece } })),
          ].map((piece) => ({ tool_calls: [piece] })),
        ),
      ];
      const finish = end ?? (calls.length > 0 ? "tool_calls" : "stop");
      return {
        content: deltas.map((delta) => chunk({ choices: [{ index: 0, delta, finish_reason: null }] })),
        closing: [
          chunk({ choices: [{ index: 0, delta: {}, finish_reason: finish }] }),
          usage && body.stream_options?.include_usage ? chunk({ choices: [], usage: usageOf(usage) }) : "",
          "data: [DONE]\n\n",
        ],
      };
    },
  };
}

export const startChatServer = (options: ServerOptions) => startServer(chatProtocol(), options);

export function openAiUsage(usage: Usage): object {
  return {
    prompt_tokens: sumInputTokens(usage),
    completion_tokens: usage.output,
    prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
  };
}

export function readChat(body: any, { alternates = true } = {}): Segment[] {
  demand(body.model && "stream" in body, "'model' and 'stream' are required.");
  demand(body.tools?.length !== 0, "'tools' must not be empty.");
  demand(["user", "tool"].includes(body.messages.at(-1)?.role), "The last message must be a user or tool message.");
  const open = new Set<string>();
  const segments = body.messages.map((message: any, at: number): Segment => {
    const calls = message.tool_calls ?? [];
    if (message.role === "tool") demand(open.delete(message.tool_call_id), `Message ${at} answers no tool call.`);
    else demand(open.size === 0, "'tool_calls' must be followed by a tool message for each call.");
    demand(message.role !== "system" || at === 0, "The system message must come first.");
    demand(
      !alternates || message.role === "tool" || message.role !== body.messages[at - 1]?.role,
      "Roles must alternate.",
    );
    demand(message.role === "tool" || message.content?.length > 0 || calls.length > 0, `Message ${at} is empty.`);
    for (const call of calls) {
      demand(call.id && !open.has(call.id), "Tool call ids must be unique.");
      demand(isJsonObject(call.function.arguments), "Tool call arguments must be a JSON object.");
      open.add(call.id);
    }
    const written = calls.map((call: any) => call.function.name + call.function.arguments);
    return { text: [message.role, message.reasoning_content, contentText(message.content), ...written].join("\n") };
  });
  demand(open.size === 0, "'tool_calls' must be followed by a tool message for each call.");
  return [{ text: JSON.stringify(body.tools ?? []) }, ...segments];
}

export function contentText(content: string | { text?: string }[] | null): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? "image").join("\n") : (content ?? "");
}

export function isJsonObject(text: string): boolean {
  try {
    return JSON.parse(text).constructor === Object;
  } catch {
    return false;
  }
}
