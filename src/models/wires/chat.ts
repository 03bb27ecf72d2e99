import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { Json } from "../../conversation/content.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Connection, ReplyDraft, Wire } from "../wire.ts";
import { chatMessages, type MessageRules } from "./chat-messages.ts";
import { readChatUsage } from "./chat-usage.ts";
import { streamSdk } from "./sdk.ts";

/** One of OpenRouter's `reasoning_details`. */
type Detail = { type?: string; index?: number; text?: string; summary?: string; [field: string]: Json | undefined };

interface Chunk {
  usage?: { cost?: unknown; completion_tokens_details?: { reasoning_tokens?: number } } | null;
  choices?: { delta?: { reasoning?: string; reasoning_content?: string; reasoning_details?: Detail[] } }[];
}

interface Dialect extends MessageRules {
  fields?: Record<string, unknown>;
}

/** Chat Completions, in each provider's dialect. */
export function chatWire(connection: Connection): Wire {
  const { endpoint, settings } = connection;
  return async (request, reply, { signal, cacheKey }) => {
    const { fields, ...rules } = dialectOf(connection, cacheKey);
    const model = createOpenAICompatible({
      name: "chat",
      baseURL: endpoint.base,
      apiKey: endpoint.key,
      fetch: async (input, init) => asStream(await endpoint.fetch(input, init), endpoint),
      includeUsage: true,
      transformRequestBody: (body) => ({ ...body, messages: chatMessages(request, rules), ...fields }),
    }).chatModel(settings.model);

    const reasoning = new ReasoningReader();
    const onEvent = (event: unknown): void => {
      const { usage, choices } = (event ?? {}) as Chunk;
      reply.usage = readChatUsage(usage) ?? reply.usage;
      reply.reasoning = usage?.completion_tokens_details?.reasoning_tokens ?? reply.reasoning;
      if (settings.provider === "openrouter" && typeof usage?.cost === "number") reply.billed = usage.cost;
      reasoning.read(choices);
    };
    const call = { prompt: [], tools: request.tools, maxOutputTokens: settings.maxOutput, abortSignal: signal };
    await streamSdk(model, { ...call, onEvent }, reply, endpoint);
    reasoning.attachTo(reply);
  };
}

function dialectOf({ settings: { provider, model, maxOutput }, info }: Connection, cacheKey: string): Dialect {
  if (provider === "openai-chat") {
    const fields = { max_tokens: undefined, max_completion_tokens: maxOutput, prompt_cache_key: cacheKey };
    const hasBreakpoints = info.cache?.atBreakpoints;
    return { fields, cacheMark: hasBreakpoints ? { prompt_cache_breakpoint: { mode: "explicit" } } : undefined };
  }
  if (provider === "openrouter") {
    // Without a session id a fold may move the run to another upstream; the plugin would cut pins out of the middle.
    const fields = { session_id: cacheKey, plugins: [{ id: "context-compression", enabled: false }] };
    return { fields, cacheMark: /claude/i.test(model) ? { cache_control: { type: "ephemeral" } } : undefined };
  }
  return { demandsReasoning: provider === "deepseek" || /deepseek-(v4|reasoner)/i.test(model) };
}

/** Keeps what the SDK drops of reasoning: the field that it came in, and OpenRouter's signed details. */
class ReasoningReader {
  readonly #details: Detail[] = [];
  #field?: string;

  read(choices: Chunk["choices"]): void {
    const delta = choices?.[0]?.delta;
    if (delta?.reasoning && !delta.reasoning_content) this.#field = "reasoning";
    for (const piece of delta?.reasoning_details ?? []) {
      const last = this.#details.at(-1);
      const growing = piece.type === "reasoning.text" ? "text" : piece.type === "reasoning.summary" && "summary";
      if (growing && last && last.type === piece.type && last.index === piece.index) {
        const text = (last[growing] ?? "") + (piece[growing] ?? "");
        Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), {
          [growing]: text,
        });
      } else this.#details.push({ ...piece });
    }
  }

  attachTo({ parts }: ReplyDraft): void {
    const chat: Record<string, Json> = {};
    if (this.#details.length > 0) chat.details = this.#details as Json;
    else if (this.#field) chat.field = this.#field;
    else return;
    const reasoning = parts.find((part) => part.type === "reasoning");
    if (reasoning) reasoning.opaque = { chat };
    else parts.unshift({ type: "reasoning", text: "", opaque: { chat } });
  }
}

/** Some gateways ignore `stream` and answer in one piece. */
async function asStream(response: Response, endpoint: Endpoint): Promise<Response> {
  if (!response.headers.get("content-type")?.includes("application/json")) return response;
  const text = await response.text();
  if (text.startsWith("data:")) return new Response(text);
  const whole = JSON.parse(text) as { choices?: { message?: { tool_calls?: object[] } }[] };
  if (!whole.choices) throw endpoint.refused({ status: response.status, body: text });
  const choices = whole.choices.map(({ message, ...choice }) => ({
    ...choice,
    delta: { ...message, tool_calls: message?.tool_calls?.map((call, index) => ({ index, ...call })) },
  }));
  return new Response(`data: ${JSON.stringify({ ...whole, choices })}\n\n`);
}
