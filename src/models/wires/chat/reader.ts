import { joinText, listCalls, type ReplyPart } from "../../../conversation/content.ts";
import { asFields, asList, asText, type Json, parseObject } from "../../../json.ts";
import type { Endpoint } from "../../endpoint/endpoint.ts";
import { CallAssembler } from "../calls.ts";
import { readFinish, type StreamReader, type WireEvent } from "../events.ts";
import type { ReplyDraft } from "../wire.ts";
import { readChatUsage, readCost, readReasoningTokens } from "./usage.ts";

/** The fields in which reasoning arrives. Some servers fill two of them with the same text. */
const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text"] as const;

type ReasoningBlock = Record<string, Json | undefined>;

/** Reads one answer of Chat Completions into a reply, as leniently as real servers make necessary. */
export class ChatReader implements StreamReader {
  readonly #reply: ReplyDraft;
  readonly #endpoint: Endpoint;
  readonly #maxOutput: number;
  readonly #reasoning = new ReasoningReader();
  readonly #calls = new CallAssembler();
  #finishReason = "";
  #hasRefused = false;
  #hasDeltas = false;
  /** The cost that the server reports. Its unit depends on the provider. */
  cost?: number;

  constructor(reply: ReplyDraft, endpoint: Endpoint, maxOutput = Infinity) {
    this.#reply = reply;
    this.#endpoint = endpoint;
    this.#maxOutput = maxOutput;
  }

  get hasEnded(): boolean {
    return this.#finishReason !== "";
  }

  end(sawDoneMarker: boolean): void {
    const reply = this.#reply;
    this.#reasoning.attachTo(reply);
    reply.placeCalls(this.#calls.listCalls());

    if (this.#hasRefused) reply.finish = "refused";
    else if (this.#finishReason) reply.finish = readFinish(this.#finishReason, reply, this.#endpoint);
    else if (sawDoneMarker && (reply.usage?.output ?? 0) >= this.#maxOutput) reply.finish = "length";
    // Gateways also close a stream that broke upstream with `[DONE]`, but then without usage.
    else if (sawDoneMarker && (reply.usage || seemsComplete(reply.parts))) reply.finish = "complete";
  }

  take(event: WireEvent): boolean {
    const reply = this.#reply;
    const choices = asList(event.choices);
    const usage = event.usage ?? choices[0]?.usage ?? asFields(event.x_groq).usage;
    reply.usage = readChatUsage(usage) ?? reply.usage;
    reply.reasoning = readReasoningTokens(usage) ?? reply.reasoning;
    reply.isFlex ||= event.service_tier === "flex";
    this.cost = readCost(usage) ?? this.cost;
    // Only one choice is asked for, but Copilot's gateways put Claude's text and its calls into a choice each.
    for (const choice of choices) this.#takeChoice(choice);
    return Array.isArray(event.choices);
  }

  #takeChoice(choice: WireEvent): void {
    if (choice.error) throw this.#endpoint.createRefusalError({ body: JSON.stringify({ error: choice.error }) });
    const { size } = this.#reply;
    this.#hasDeltas ||= Boolean(choice.delta);
    if (choice.delta) this.#takeDelta(asFields(choice.delta));
    if (choice.message && (!choice.delta || choice.finish_reason)) this.#takeWholeMessage(asFields(choice.message));
    // Open WebUI sends "stop" after every piece, so a "stop" that more content follows is ignored.
    if (this.#finishReason === "stop" && this.#reply.size > size) this.#finishReason = "";
    const finishReason = asText(choice.finish_reason).replace(/^(null|none)$/i, "");
    // OpenRouter reports Gemini's malformed call as a normal end, or as an error without a cause.
    if (/malformed/i.test(asText(choice.native_finish_reason)))
      this.#finishReason = asText(choice.native_finish_reason);
    else if (finishReason && (this.#finishReason === "" || finishReason !== "stop")) this.#finishReason = finishReason;
    // A message in one piece has ended, whether or not it says so.
    if (choice.message && !choice.delta) this.#finishReason ||= "stop";
  }

  #takeDelta(delta: WireEvent): void {
    this.#write("reasoning", this.#reasoning.read(delta));
    this.#write("text", asText(delta.content) + asText(delta.refusal));
    this.#hasRefused ||= asText(delta.refusal) !== "";
    for (const part of asList(delta.content)) {
      this.#write(
        "reasoning",
        asText(part.thinking) ||
          asList(part.thinking)
            .map(({ text }) => asText(text))
            .join(""),
      );
      this.#write("text", asText(part.text));
    }
    const pieces = [delta.tool_calls ?? []].flat();
    for (const piece of pieces.length > 0 ? pieces : [delta.function_call ?? []].flat()) {
      this.#reply.countReceived(this.#calls.add(piece));
    }
  }

  /** Takes a whole message, which may repeat what was streamed before it or stand in for a delta. */
  #takeWholeMessage({ content, tool_calls: calls, ...rest }: WireEvent): void {
    const { parts } = this.#reply;
    const [known, text] = [joinText(parts), asText(content)];
    const added = text.startsWith(known) ? text.slice(known.length) : this.#hasDeltas ? "" : text;
    const numbered = asList(calls).map((call, index) => ({ ...call, index }));
    this.#takeDelta({
      ...(parts.length === 0 && rest),
      content: known === "" ? content : added,
      tool_calls: this.#calls.size === 0 || !this.#hasDeltas ? numbered : undefined,
    });
  }

  #write(type: "text" | "reasoning", delta: string): void {
    if (delta) this.#reply.write(type, "", delta);
  }
}

function seemsComplete(parts: ReplyPart[]): boolean {
  return parts.length > 0 && listCalls(parts).every((call) => parseObject(call.arguments));
}

/** Reads reasoning from whichever field it comes in, and keeps what must be sent back with it. */
class ReasoningReader {
  /** OpenRouter's `reasoning_details`. */
  readonly #details: ReasoningBlock[] = [];
  /** LiteLLM's `thinking_blocks`. */
  readonly #blocks: ReasoningBlock[] = [];
  #field?: string;

  /** Returns the text that this piece adds. */
  read(delta: WireEvent): string {
    const details = asList(delta.reasoning_details);
    for (const piece of details) this.#addDetail(piece);
    for (const piece of asList(delta.thinking_blocks)) this.#addBlock(piece);
    const field = REASONING_FIELDS.find((name) => typeof delta[name] === "string" && delta[name] !== "");
    this.#field ??= field;
    if (field) return asText(delta[field]);
    return this.#field ? "" : details.map(({ text, summary }) => asText(text ?? summary)).join("");
  }

  /** Stores on the reply what the next request needs to send the reasoning back as it came. */
  attachTo({ parts }: ReplyDraft): void {
    const chat: Record<string, Json> = {};
    const blocks = this.#blocks.filter((block) => block.signature || block.data);
    if (this.#details.length > 0) chat.details = this.#details as Json;
    else if (blocks.length > 0) chat.blocks = blocks as Json;
    else if (this.#field && this.#field !== REASONING_FIELDS[0]) chat.field = this.#field;
    else return;
    const reasoning = parts.find((part) => part.type === "reasoning");
    if (reasoning) reasoning.opaque = { chat };
    else parts.unshift({ type: "reasoning", text: "", opaque: { chat } });
  }

  #addDetail(piece: ReasoningBlock): void {
    const last = this.#details.at(-1);
    const textField = piece.type === "reasoning.text" ? "text" : piece.type === "reasoning.summary" && "summary";
    if (textField && last && last.type === piece.type && last.index === piece.index) {
      const text = asText(last[textField]) + asText(piece[textField]);
      Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), {
        [textField]: text,
      });
    } else this.#details.push({ ...piece });
  }

  /** A signature closes a block. The piece that carries it has either no text or the block's whole text again. */
  #addBlock(piece: ReasoningBlock): void {
    const last = this.#blocks.at(-1);
    if (piece.type !== "thinking" || last?.type !== "thinking" || last.signature) this.#blocks.push({ ...piece });
    else if (piece.signature && piece.thinking === last.thinking) last.signature = piece.signature;
    else Object.assign(last, { thinking: asText(last.thinking) + asText(piece.thinking), signature: piece.signature });
  }
}
