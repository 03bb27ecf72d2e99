import { z } from "zod";
import { joinText, listCalls } from "../../../conversation/content.ts";
import type { Endpoint } from "../../endpoint/endpoint.ts";
import { asFields, asList, asText, parseObject } from "../../../json.ts";
import { count } from "../chat/usage.ts";
import { readFinish, type StreamReader, type WireEvent } from "../events.ts";
import type { ReplyDraft } from "../wire.ts";
import { type OutputItem, OutputItems } from "./items.ts";

const usage = z.object({
  input_tokens: z.number().positive(),
  input_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
  output_tokens: count,
  output_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
});

/**
 * Reads one answer of Responses. The protocol says everything three times: in deltas, in the finished item and in
 * the last event. Gateways leave out any two of them.
 */
export class ResponsesReader implements StreamReader {
  hasEnded = false;
  readonly #reply: ReplyDraft;
  readonly #endpoint: Endpoint;
  readonly #items: OutputItems;
  #ending = "";

  constructor(reply: ReplyDraft, endpoint: Endpoint) {
    this.#reply = reply;
    this.#endpoint = endpoint;
    this.#items = new OutputItems(() => reply.parts.length);
  }

  take(event: WireEvent): boolean {
    const [type, given] = [asText(event.type), asFields(event.item)];
    const items = this.#items;
    switch (type.replace("response.", "")) {
      case "output_item.added":
        // The encrypted content of a newly added item is incomplete, so it is ignored.
        this.#update(items.open(given, event.output_index), { ...given, encrypted_content: null, content: null });
        break;
      case "output_item.done":
        this.#update(items.finish(given, event.output_index), given);
        break;
      case "output_text.delta":
        this.#write(items.findContinued("message", event), 0, asText(event.delta));
        break;
      // Open models show their reasoning itself, where OpenAI shows a summary.
      case "reasoning_text.delta":
      case "reasoning_summary_text.delta":
        this.#write(items.findContinued("reasoning", event), Number(event.summary_index ?? 0), asText(event.delta));
        break;
      case "function_call_arguments.delta":
        this.#reply.grow(asText(event.delta));
        items.findContinued("function_call", event).streamed += asText(event.delta);
        break;
      case "function_call_arguments.done":
        this.#update(items.findContinued("function_call", event), { name: event.name, arguments: event.arguments });
        break;
      case "completed":
      case "incomplete":
      case "failed":
      case "done":
        this.#takeLast({ status: type, ...asFields(event.response) });
        break;
      default:
        if (!Array.isArray(event.output)) return type.startsWith("response.");
        this.#takeLast(event);
    }
    return true;
  }

  end(isDone: boolean): void {
    const reply = this.#reply;
    const { all } = this.#items;
    for (const item of all) for (const part of item.passages) this.#sign(item, part);
    reply.placeCalls(
      all
        .filter(({ type }) => type === "function_call")
        .map((item) => ({ id: item.callId, name: item.name, arguments: readCallArguments(item), place: item.place })),
    );
    const seemsWhole =
      all.length > 0 && all.every((item) => item.isFinished) && listCalls(reply.parts).every(({ name }) => name);
    if (this.hasEnded || (isDone && seemsWhole)) reply.finish = readFinish(this.#ending, reply, this.#endpoint);
  }

  #takeLast(response: WireEvent): void {
    const reply = this.#reply;
    const reported = usage.safeParse(response.usage).data;
    if (reported) {
      const { cached_tokens: cacheRead = 0, cache_write_tokens: cacheWrite = 0 } = reported.input_tokens_details ?? {};
      const cached = cacheRead + cacheWrite;
      // A gateway in front of Claude may count the cache apart, as Anthropic does.
      const input = reported.input_tokens < cached ? reported.input_tokens : reported.input_tokens - cached;
      reply.usage = { input, cacheRead, cacheWrite, output: reported.output_tokens };
      reply.reasoning = reported.output_tokens_details?.reasoning_tokens;
    }
    reply.isFlex = response.service_tier === "flex";
    if (asFields(response.error).message)
      throw this.#endpoint.createRefusalError({ body: JSON.stringify({ error: response.error }) });
    this.#items.adoptList(asList(response.output), (item, given) => this.#update(item, given));
    const status = asText(response.status);
    const reason = asText(asFields(response.incomplete_details).reason);
    this.#ending = reason || this.#ending || (status.endsWith("incomplete") ? "length" : status);
    this.hasEnded = true;
  }

  /** Takes from a whole item whatever is not known yet. */
  #update(item: OutputItem, given: WireEvent): void {
    item.callId ||= asText(given.call_id);
    item.name ||= asText(given.name);
    item.phase = asText(given.phase) || item.phase;
    // Encrypted content is bound to the id that it comes with, where that changes from event to event.
    if (!item.encrypted && given.encrypted_content) {
      item.encrypted = asText(given.encrypted_content);
      item.id = asText(given.id) || item.id;
    }
    const written = typeof given.arguments === "string" ? given.arguments : JSON.stringify(given.arguments ?? {});
    if (written !== "" && written !== "{}" && written !== item.whole) this.#reply.grow((item.whole = written));

    const content = asList(given.content);
    if (content.some(({ type }) => type === "refusal")) this.#ending = "refusal";
    if (item.type === "function_call" || item.hasText) return;
    const summary = asList(given.summary);
    const texts = (summary.length > 0 ? summary : content).map(({ text, refusal }) => asText(text ?? refusal));
    const known = joinText(this.#reply.parts, item.type === "message" ? "text" : "reasoning");
    for (const [part, text] of texts.entries()) if (!known.includes(text)) this.#write(item, part, text);
    // Hidden reasoning still gets an empty passage, so that it is sent back in the right order.
    if (item.type === "reasoning") this.#write(item, 0, "");
  }

  #write(item: OutputItem, part: number, delta: string): void {
    item.passages.add(part);
    item.hasText ||= delta !== "";
    this.#reply.write(item.type === "message" ? "text" : "reasoning", `${item.serial}:${part}`, delta);
  }

  /** Stores the item's ids and encrypted content in the fields from which the SDK writes the next request. */
  #sign({ type, serial, id, phase, encrypted }: OutputItem, part: number): void {
    const openai = { itemId: id || null, phase: phase || null, reasoningEncryptedContent: encrypted || null };
    this.#reply.write(type === "message" ? "text" : "reasoning", `${serial}:${part}`, "", { openai });
  }
}

function readCallArguments({ whole, streamed }: OutputItem): string {
  return [whole, streamed].find((written) => parseObject(written)) ?? (whole || streamed || "{}");
}
