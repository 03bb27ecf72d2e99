import { z } from "zod";
import type { Opaque, ReplyPart } from "../../../conversation/content.ts";
import type { Endpoint } from "../../endpoint/endpoint.ts";
import { asFields, asList, asText } from "../../../json.ts";
import { count } from "../chat/usage.ts";
import { readFinish } from "../ending.ts";
import type { WireEvent, StreamReader } from "../events.ts";
import type { ReplyDraft } from "../wire.ts";

const usage = z.object({
  promptTokenCount: z.number().positive(),
  cachedContentTokenCount: count,
  candidatesTokenCount: count,
  thoughtsTokenCount: count,
  serviceTier: z.string().catch(""),
});

/** Reads one answer of generateContent. A long reply takes several, each billed, which add to the same draft. */
export class GeminiReader implements StreamReader {
  /** What to send back, where the reply goes on in another request. */
  continuationToken?: string;
  readonly #reply: ReplyDraft;
  readonly #endpoint: Endpoint;
  readonly #earlier: Record<"input" | "cacheRead" | "output" | "reasoning", number>;
  #ending = "";
  #cause = "";

  constructor(reply: ReplyDraft, endpoint: Endpoint) {
    this.#reply = reply;
    this.#endpoint = endpoint;
    this.#earlier = { input: 0, cacheRead: 0, output: 0, ...reply.usage, reasoning: reply.reasoning ?? 0 };
  }

  get hasEnded(): boolean {
    return this.#ending !== "";
  }

  take(event: WireEvent): boolean {
    this.#takeUsage(event.usageMetadata);
    const [{ content, finishReason, finishMessage, continuationToken } = {}] = asList(event.candidates);
    for (const part of asList(asFields(content).parts)) this.#takePart(part);
    if (isSet(finishReason)) [this.#ending, this.#cause] = [asText(finishReason), asText(finishMessage)];
    if (isSet(asFields(event.promptFeedback).blockReason)) this.#ending = "refusal";
    if (finishReason === "CONTINUATION") this.continuationToken = asText(continuationToken) || undefined;
    return Boolean(event.candidates ?? event.promptFeedback ?? event.usageMetadata);
  }

  end(isDone: boolean): void {
    const reply = this.#reply;
    if (this.continuationToken) return;
    if (this.hasEnded) reply.finish = readFinish(this.#ending, reply, this.#endpoint, this.#cause || this.#ending);
    else if (isDone && reply.usage && reply.parts.length > 0) reply.finish = "complete";
  }

  #takePart({ text, thought, functionCall, thoughtSignature }: WireEvent): void {
    const reply = this.#reply;
    const opaque: Opaque | undefined = thoughtSignature ? { google: { thoughtSignature } } : undefined;
    const type = thought ? "reasoning" : "text";
    const last = reply.parts.at(-1);
    const goesOn = last?.type === type;
    // A signature may follow its text in an empty part.
    if (asText(text) || goesOn) {
      reply.write(type, `${reply.parts.length - Number(goesOn)}`, asText(text), functionCall ? undefined : opaque);
    }
    if (functionCall) this.#takeCall(asFields(functionCall), opaque, last);
  }

  #takeCall({ id, name, args }: WireEvent, opaque: Opaque | undefined, last: ReplyPart | undefined): void {
    const written = typeof args === "string" ? args : JSON.stringify(args ?? {});
    this.#reply.grow(asText(name) + written);
    // A gateway that translates from Chat Completions may send the name first, and then the arguments.
    if (!name && last?.type === "call") {
      if (written !== "{}") last.arguments = last.arguments === "{}" ? written : last.arguments + written;
    } else this.#reply.call({ id: asText(id), name: asText(name), arguments: written, opaque });
  }

  #takeUsage(raw: unknown): void {
    const [reply, earlier, reported] = [this.#reply, this.#earlier, usage.safeParse(raw).data];
    if (!reported) return;
    reply.usage = {
      input: earlier.input + reported.promptTokenCount - reported.cachedContentTokenCount,
      cacheRead: earlier.cacheRead + reported.cachedContentTokenCount,
      cacheWrite: 0,
      output: earlier.output + reported.candidatesTokenCount + reported.thoughtsTokenCount,
    };
    reply.reasoning = earlier.reasoning + reported.thoughtsTokenCount;
    reply.isFlex ||= /flex/i.test(reported.serviceTier);
  }
}

function isSet(reason: unknown): boolean {
  return !/^$|UNSPECIFIED$/.test(asText(reason));
}
