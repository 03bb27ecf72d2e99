import { z } from "zod";
import { joinText, listCalls } from "../../../conversation/content.ts";
import { asFields, asList, asText, parseObject } from "../../../json.ts";
import { LIMITS } from "../../../limits.ts";
import type { Endpoint } from "../../endpoint/endpoint.ts";
import { count } from "../chat/usage.ts";
import { readFinish, type StreamReader, type WireEvent } from "../events.ts";
import { createEndlessReplyError, type ReplyDraft } from "../wire.ts";

const usage = z.object({
  input_tokens: z.number().positive(),
  input_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
  output_tokens: count,
  output_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
});

/** One item of a reply's output: a message, reasoning or a call. */
interface OutputItem {
  type: string;
  serial: number;
  /** How many parts of the reply (text or reasoning) precede it. */
  place: number;
  id: string;
  index: unknown;
  isFinished: boolean;
  passages: Set<number>;
  hasText: boolean;
  phase: string;
  encrypted: string;
  callId: string;
  name: string;
  /** A call's arguments from its deltas, and as they were given in one piece. */
  streamed: string;
  whole: string;
}

const KNOWN_ITEM_TYPES = new Set<unknown>(["message", "reasoning", "function_call"]);

/**
 * Reads one response of the Responses API. That sends all content three times: in deltas, in the finished item and in
 * the final event. A gateway may leave out any two of them.
 */
export class ResponsesReader implements StreamReader {
  hasEnded = false;
  readonly #reply: ReplyDraft;
  readonly #endpoint: Endpoint;
  readonly #items: OutputItems;
  #finishReason = "";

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
        this.#reply.countReceived(asText(event.delta));
        items.findContinued("function_call", event).streamed += asText(event.delta);
        break;
      case "function_call_arguments.done":
        this.#update(items.findContinued("function_call", event), { name: event.name, arguments: event.arguments });
        break;
      case "completed":
      case "incomplete":
      case "failed":
      case "done":
        this.#takeFinalResponse({ status: type, ...asFields(event.response) });
        break;
      default:
        if (!Array.isArray(event.output)) return type.startsWith("response.");
        this.#takeFinalResponse(event);
    }
    return true;
  }

  end(sawDoneMarker: boolean): void {
    const reply = this.#reply;
    const { all } = this.#items;
    for (const item of all) for (const part of item.passages) this.#attachMetadata(item, part);
    reply.placeCalls(
      all
        .filter(({ type }) => type === "function_call")
        .map((item) => ({ id: item.callId, name: item.name, arguments: readCallArguments(item), place: item.place })),
    );
    const seemsComplete =
      all.length > 0 && all.every((item) => item.isFinished) && listCalls(reply.parts).every(({ name }) => name);
    if (this.hasEnded || (sawDoneMarker && seemsComplete))
      reply.finish = readFinish(this.#finishReason, reply, this.#endpoint);
  }

  #takeFinalResponse(response: WireEvent): void {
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
    this.#finishReason = reason || this.#finishReason || (status.endsWith("incomplete") ? "length" : status);
    this.hasEnded = true;
  }

  /** Fills in the fields that are still missing from `given`, the server's copy of the item. */
  #update(item: OutputItem, given: WireEvent): void {
    item.callId ||= asText(given.call_id);
    item.name ||= asText(given.name);
    item.phase = asText(given.phase) || item.phase;
    // Encrypted content is valid only with the id that it came with, and some servers change the id at each event.
    if (!item.encrypted && given.encrypted_content) {
      item.encrypted = asText(given.encrypted_content);
      item.id = asText(given.id) || item.id;
    }
    const written = typeof given.arguments === "string" ? given.arguments : JSON.stringify(given.arguments ?? {});
    if (written !== "" && written !== "{}" && written !== item.whole) this.#reply.countReceived((item.whole = written));

    const content = asList(given.content);
    if (content.some(({ type }) => type === "refusal")) this.#finishReason = "refusal";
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
  #attachMetadata({ type, serial, id, phase, encrypted }: OutputItem, part: number): void {
    const openai = { itemId: id || null, phase: phase || null, reasoningEncryptedContent: encrypted || null };
    this.#reply.write(type === "message" ? "text" : "reasoning", `${serial}:${part}`, "", { openai });
  }
}

function readCallArguments({ whole, streamed }: OutputItem): string {
  return [whole, streamed].find((written) => parseObject(written)) ?? (whole || streamed || "{}");
}

/** Says which item an event is about. Servers omit or reuse indexes and ids, and Copilot changes the id at each event. */
class OutputItems {
  #all: OutputItem[] = [];
  readonly #place: () => number;

  constructor(place: () => number) {
    this.#place = place;
  }

  get all(): OutputItem[] {
    return this.#all.filter(({ type }) => KNOWN_ITEM_TYPES.has(type));
  }

  open(given: WireEvent, index: unknown): OutputItem {
    const last = this.#all.at(-1);
    const isRepeat = last?.id === readId(given) && last.index === index && !last.isFinished && !last.streamed;
    return isRepeat && last.type === given.type ? last : this.#add(asText(given.type), readId(given), index);
  }

  findContinued(type: string, { item_id: id, output_index: index }: WireEvent): OutputItem {
    const sameType = this.#all.filter((item) => item.type === type);
    return findItem(sameType, asText(id), index) ?? sameType.at(-1) ?? this.#add(type, asText(id), index);
  }

  finish(given: WireEvent, index: unknown): OutputItem {
    const sameType = this.#all.filter(({ type }) => type === given.type);
    const open = sameType.filter(({ isFinished }) => !isFinished);
    const item =
      findItem(open, readId(given), index) ??
      sameType.find(({ id, whole }) => id === readId(given) && (whole || "{}") === (given.arguments || "{}")) ??
      open.find(({ callId }) => callId === asText(given.call_id)) ??
      this.#add(asText(given.type), readId(given), index);
    item.isFinished = true;
    return item;
  }

  /**
   * Matches the final event's output list to the streamed items, by id or else by order, and adopts the list's order.
   */
  adoptList(output: WireEvent[], update: (item: OutputItem, given: WireEvent) => void): void {
    const unmatched = new Set(this.#all);
    const claim = (given: WireEvent, fits: (item: OutputItem) => boolean): OutputItem | undefined => {
      const item = [...unmatched].find((candidate) => candidate.type === given.type && fits(candidate));
      if (item) unmatched.delete(item);
      return item;
    };
    if (output.length > LIMITS.streamedCalls) throw createEndlessReplyError();
    const byId = output.map((given) =>
      claim(given, ({ id, callId }) => id === readId(given) || callId === given.call_id),
    );
    const listed = output.map((given, at) => {
      const item = byId[at] ?? claim(given, () => true) ?? this.#add(asText(given.type), readId(given), at);
      update(item, given);
      return item;
    });
    if (!this.all.some((item) => unmatched.has(item) && item.type === "function_call"))
      this.#all = [...unmatched, ...listed];
  }

  #add(type: string, id: string, index: unknown): OutputItem {
    const serial = this.#all.length;
    if (serial >= LIMITS.streamedCalls) throw createEndlessReplyError();
    const empty = { phase: "", encrypted: "", callId: "", name: "", streamed: "", whole: "" };
    const state = { isFinished: false, hasText: false, passages: new Set<number>() };
    const item = { type, serial, place: this.#place(), id, index, ...state, ...empty };
    this.#all.push(item);
    return item;
  }
}

function readId({ id, call_id: callId }: WireEvent): string {
  return asText(id ?? callId);
}

function findItem(items: OutputItem[], id: string, index: unknown): OutputItem | undefined {
  const named = items.filter((item) => id !== "" && (item.id === id || item.callId === id));
  const atIndex = (item: OutputItem): boolean => index !== undefined && item.index === index;
  return named.findLast(atIndex) ?? named.at(-1) ?? items.findLast(atIndex);
}
