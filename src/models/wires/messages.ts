import { createAnthropic } from "@ai-sdk/anthropic";
import { type Effort, toBudget, toLevel } from "../../agent/model/effort.ts";
import { findHostOwner, PROVIDER_FACTS } from "../../agent/model/providers.ts";
import { isClaude } from "../facts/families.ts";
import type { ModelConnection, ReplyDraft, Wire } from "./wire.ts";
import { buildSdkPrompt, sendThroughSdk } from "./sdk.ts";
import { readFinish, readReply, type StreamReader, type WireEvent } from "./events.ts";
import { z } from "zod";
import type { Endpoint } from "../endpoint/endpoint.ts";
import { asFields, asList, asText } from "../../json.ts";
import { CallAssembler } from "./calls.ts";

/** These models think by default, but show their thinking only when asked. */
const THINKS_BY_DEFAULT = /claude-(fable|mythos|(opus|sonnet|haiku)-[5-9])/;
/** These models take a level of effort, where earlier ones take a token budget. */
const TAKES_LEVELS = /claude-(fable|mythos|(opus|sonnet|haiku)-([5-9]|4-[6-9]))|minimax-m(3\.|[4-9])/i;
const MIN_BUDGET = 1024;
/** The share of the reply's limit that thinking may take. */
const THINKING_SHARE = 0.75;

interface Thinking {
  thinking?: { type: string; display?: string; budgetTokens?: number };
  effort?: string;
}

const tokens = z.number().nonnegative().optional().catch(undefined);
const usage = z.object({
  input_tokens: tokens,
  cache_read_input_tokens: tokens,
  cache_creation_input_tokens: tokens,
  output_tokens: tokens,
  output_tokens_details: z.object({ thinking_tokens: tokens }).nullish(),
});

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
  if (effort === "off" || maxOutput * THINKING_SHARE < MIN_BUDGET) return { thinking: disabled };
  const budgetTokens = Math.max(MIN_BUDGET, Math.min(toBudget(effort), Math.floor(maxOutput * THINKING_SHARE)));
  return { thinking: { type: "enabled", budgetTokens } };
}

/**
 * Reads one response of the Messages API. Gateways that translate from other protocols omit, repeat and misplace the
 * events that start and stop blocks, so each delta is read by its own fields, whatever its block's type.
 */
export class MessagesReader implements StreamReader {
  hasEnded = false;
  readonly #reply: ReplyDraft;
  readonly #endpoint: Endpoint;
  readonly #calls = new CallAssembler();
  /** The newest block at each index. */
  readonly #blocks = new Map<unknown, { id: string; type: string }>();
  #blockCount = 0;
  #messageId: unknown;
  #stopReason = "";

  constructor(reply: ReplyDraft, endpoint: Endpoint) {
    this.#reply = reply;
    this.#endpoint = endpoint;
  }

  take(event: WireEvent): boolean {
    const { type, index, delta } = event;
    if (type === "message") this.#takeMessage({ ...event, stop_reason: event.stop_reason ?? "end_turn" });
    else if (type === "message_start") this.#takeMessage(asFields(event.message));
    else if (type === "content_block_start") this.#startBlock(index, asFields(event.content_block));
    else if (type === "content_block_delta") this.#takeDelta(index, asFields(delta));
    else if (type === "message_delta") this.#takeStopAndUsage(asFields(delta).stop_reason, event.usage);
    else if (type === "message_stop") this.hasEnded = true;
    else return type === "ping";
    return true;
  }

  end(): void {
    this.#reply.placeCalls(this.#calls.listCalls());
    if (this.hasEnded) this.#reply.finish = readFinish(this.#stopReason, this.#reply, this.#endpoint);
  }

  #takeMessage({ id, content, stop_reason: stopReason, usage: reported }: WireEvent): void {
    // A gateway has started over with another upstream, and the halves do not make one reply.
    if (this.#blockCount > 0 && id !== this.#messageId) throw this.#endpoint.createCutOffError();
    this.#messageId = id;
    if (this.#blockCount === 0) for (const [index, block] of asList(content).entries()) this.#startBlock(index, block);
    this.#takeStopAndUsage(this.#blockCount > 0 || content ? stopReason : undefined, reported);
  }

  #startBlock(index: unknown, block: WireEvent): void {
    const [id, type] = [String(this.#blockCount++), asText(block.type)];
    this.#blocks.set(index, { id, type });
    if (type === "tool_use") {
      const input = JSON.stringify(block.input) === "{}" ? "" : block.input;
      this.#addPiece({ index, id: block.id, name: block.name, arguments: input });
    } else if (type === "redacted_thinking") {
      this.#reply.write("reasoning", id, "", { anthropic: { redactedData: asText(block.data) } });
    } else this.#takeDelta(index, { ...block, signature: block.signature || undefined });
  }

  #takeDelta(index: unknown, { text, thinking, signature, partial_json: written }: WireEvent): void {
    const { id, type } = this.#blocks.get(index) ?? { id: `unopened ${String(index)}`, type: "" };
    if (asText(thinking)) this.#reply.write("reasoning", id, asText(thinking));
    if (typeof signature === "string") this.#reply.write("reasoning", id, "", { anthropic: { signature } });
    if (asText(text)) this.#reply.write("text", id, asText(text));
    // The server runs its own tools, such as `server_tool_use`.
    if (!written || type.endsWith("_tool_use")) return;
    this.#addPiece({ index: type === "tool_use" ? index : undefined, arguments: written });
  }

  #addPiece(piece: object): void {
    this.#reply.countReceived(this.#calls.add(piece, this.#reply.parts.length));
  }

  /** The first event reports the input, and later ones whatever has changed since. */
  #takeStopAndUsage(stopReason: unknown, raw: unknown): void {
    const reply = this.#reply;
    this.#stopReason = asText(stopReason) || this.#stopReason;
    this.hasEnded ||= this.#stopReason !== "";
    const reported = usage.safeParse(raw).data;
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
  }
}
