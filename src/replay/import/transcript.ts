import type { RecordedCall, RecordedMessage } from "../recorded.ts";
import type { CountSkipped } from "./format.ts";

export type RecordedReply = Extract<RecordedMessage, { role: "assistant" }>;
type Result = Extract<RecordedMessage, { role: "tool" }>;

const NO_RESULT = "[The log holds no result for this call.]";

/** Collects one conversation in the order of its log, and puts each result after its call. */
export class TranscriptBuilder {
  readonly #skip: CountSkipped;
  readonly #messages: RecordedMessage[] = [];
  readonly #results = new Map<RecordedReply, Result[]>();
  /** The calls that await a result, by id. Some models use the same ids in every reply. */
  readonly #unanswered = new Map<string, { reply: RecordedReply; count: number }>();
  /** Results that were logged ahead of their call. */
  readonly #early = new Map<string, Result>();

  constructor(skip: CountSkipped) {
    this.#skip = skip;
  }

  addText(role: "user" | "note" | "compaction", text: string, at?: number): void {
    this.#messages.push({ role, text, at });
  }

  /** Returns the reply, for later records to add to. */
  addReply(fields: Partial<Pick<RecordedReply, "text" | "usage" | "model" | "at">>): RecordedReply {
    const reply: RecordedReply = { role: "assistant", text: "", calls: [], ...fields };
    this.#messages.push(reply);
    this.#results.set(reply, []);
    return reply;
  }

  addCall(reply: RecordedReply, call: RecordedCall): void {
    reply.calls.push(call);
    const waiting = this.#unanswered.get(call.id);
    this.#unanswered.set(call.id, { reply, count: waiting?.reply === reply ? waiting.count + 1 : 1 });
    const early = this.#early.get(call.id);
    this.#early.delete(call.id);
    if (early) this.addResult(early);
  }

  addResult(fields: Omit<Result, "role">): void {
    const result: Result = { role: "tool", ...fields };
    const waiting = this.#unanswered.get(result.callId);
    if (waiting?.count) {
      waiting.count -= 1;
      this.#results.get(waiting.reply)?.push(result);
    } else if (waiting || this.#early.has(result.callId)) this.#skip("repeated-result");
    else this.#early.set(result.callId, result);
  }

  finish(): RecordedMessage[] {
    this.#early.forEach(() => this.#skip("result-without-call"));
    return this.#messages.flatMap((message): RecordedMessage[] =>
      message.role === "assistant" ? [message, ...this.#collectResults(message)] : [message],
    );
  }

  #collectResults(reply: RecordedReply): Result[] {
    const results = this.#results.get(reply) ?? [];
    const answers = new Map<string, number>();
    for (const { callId } of results) answers.set(callId, (answers.get(callId) ?? 0) + 1);
    for (const { id } of reply.calls) {
      const left = answers.get(id) ?? 0;
      if (left > 0) answers.set(id, left - 1);
      else results.push({ role: "tool", callId: id, text: NO_RESULT, at: reply.at });
    }
    return results;
  }
}

export function appendText(reply: RecordedReply, text: string): void {
  reply.text += reply.text && text ? `\n\n${text}` : text;
}
