import { z } from "zod";
import type { Endpoint } from "../../endpoint/endpoint.ts";
import { asFields, asList, asText } from "../../../json.ts";
import { CallAssembler } from "../calls.ts";
import { readFinish } from "../ending.ts";
import type { WireEvent, StreamReader } from "../events.ts";
import type { ReplyDraft } from "../wire.ts";

const tokens = z.number().nonnegative().optional().catch(undefined);
const usage = z.object({
  input_tokens: tokens,
  cache_read_input_tokens: tokens,
  cache_creation_input_tokens: tokens,
  output_tokens: tokens,
  output_tokens_details: z.object({ thinking_tokens: tokens }).nullish(),
});

/**
 * Reads one answer of Messages. Gateways that translate from other protocols leave out, repeat and misplace its
 * blocks' starts and ends, so each delta counts for what it is, whatever block it claims to be in.
 */
export class MessagesReader implements StreamReader {
  hasEnded = false;
  readonly #reply: ReplyDraft;
  readonly #endpoint: Endpoint;
  readonly #calls = new CallAssembler();
  /** The newest block at each index. */
  readonly #blocks = new Map<unknown, { id: string; type: string }>();
  #started = 0;
  #messageId: unknown;
  #ending = "";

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
    else if (type === "message_delta") this.#takeEnd(asFields(delta).stop_reason, event.usage);
    else if (type === "message_stop") this.hasEnded = true;
    else return type === "ping";
    return true;
  }

  end(): void {
    this.#reply.placeCalls(this.#calls.listCalls());
    if (this.hasEnded) this.#reply.finish = readFinish(this.#ending, this.#reply, this.#endpoint);
  }

  #takeMessage({ id, content, stop_reason: ending, usage: reported }: WireEvent): void {
    // A gateway has started over with another upstream, and the halves do not make one reply.
    if (this.#started > 0 && id !== this.#messageId) throw this.#endpoint.createCutOffError();
    this.#messageId = id;
    if (this.#started === 0) for (const [index, block] of asList(content).entries()) this.#startBlock(index, block);
    this.#takeEnd(this.#started > 0 || content ? ending : undefined, reported);
  }

  #startBlock(index: unknown, block: WireEvent): void {
    const [id, type] = [String(this.#started++), asText(block.type)];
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
    this.#reply.grow(this.#calls.add(piece, this.#reply.parts.length));
  }

  /** The first event reports the input, and later ones whatever has changed since. */
  #takeEnd(ending: unknown, raw: unknown): void {
    const reply = this.#reply;
    this.#ending = asText(ending) || this.#ending;
    this.hasEnded ||= this.#ending !== "";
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
