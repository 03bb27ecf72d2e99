import { asList, asText, type Json } from "../../../json.ts";
import type { ReplyDraft } from "../wire.ts";
import type { WireEvent } from "../events.ts";

/** The fields in which reasoning arrives. Some servers fill two of them with the same text. */
const TEXT_FIELDS = ["reasoning_content", "reasoning", "reasoning_text"] as const;

type Block = Record<string, Json | undefined>;

/** Reads reasoning from whichever field it comes in, and keeps what must be sent back with it. */
export class ReasoningReader {
  /** OpenRouter's `reasoning_details`. */
  readonly #details: Block[] = [];
  /** LiteLLM's `thinking_blocks`. */
  readonly #blocks: Block[] = [];
  #field?: string;

  /** Returns the text that this piece adds. */
  read(delta: WireEvent): string {
    const details = asList(delta.reasoning_details);
    for (const piece of details) this.#addDetail(piece);
    for (const piece of asList(delta.thinking_blocks)) this.#addBlock(piece);
    const field = TEXT_FIELDS.find((name) => typeof delta[name] === "string" && delta[name] !== "");
    this.#field ??= field;
    if (field) return asText(delta[field]);
    return this.#field ? "" : details.map(({ text, summary }) => asText(text ?? summary)).join("");
  }

  attachTo({ parts }: ReplyDraft): void {
    const chat: Record<string, Json> = {};
    const blocks = this.#blocks.filter((block) => block.signature || block.data);
    if (this.#details.length > 0) chat.details = this.#details as Json;
    else if (blocks.length > 0) chat.blocks = blocks as Json;
    else if (this.#field && this.#field !== TEXT_FIELDS[0]) chat.field = this.#field;
    else return;
    const reasoning = parts.find((part) => part.type === "reasoning");
    if (reasoning) reasoning.opaque = { chat };
    else parts.unshift({ type: "reasoning", text: "", opaque: { chat } });
  }

  #addDetail(piece: Block): void {
    const last = this.#details.at(-1);
    const growing = piece.type === "reasoning.text" ? "text" : piece.type === "reasoning.summary" && "summary";
    if (growing && last && last.type === piece.type && last.index === piece.index) {
      const text = asText(last[growing]) + asText(piece[growing]);
      Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), { [growing]: text });
    } else this.#details.push({ ...piece });
  }

  /** A signature closes a block. Its piece holds no text, or all of it again. */
  #addBlock(piece: Block): void {
    const last = this.#blocks.at(-1);
    if (piece.type !== "thinking" || last?.type !== "thinking" || last.signature) this.#blocks.push({ ...piece });
    else if (piece.signature && piece.thinking === last.thinking) last.signature = piece.signature;
    else Object.assign(last, { thinking: asText(last.thinking) + asText(piece.thinking), signature: piece.signature });
  }
}
