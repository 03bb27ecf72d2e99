import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { type Effort, toBudget, toLevel } from "../../agent/model/effort.ts";
import type { Opaque, ReplyPart, ToolSpec } from "../../conversation/content.ts";
import { asFields, asList, asText, type JsonFields } from "../../json.ts";
import { readFinish, readReply, type StreamReader, type WireEvent } from "./events.ts";
import { buildSdkPrompt, sendThroughSdk } from "./sdk.ts";
import type { ModelConnection, ReplyDraft, Wire } from "./wire.ts";
import { z } from "zod";
import type { Endpoint } from "../endpoint/endpoint.ts";
import { count } from "./chat/usage.ts";

const THINKING_MODELS = /gemini-(2\.5|[3-9]|\w+(-lite)?-latest)/;
/** Gemini 2.5 Pro accepts no smaller thinking budget. */
const MIN_PRO_BUDGET = 128;

const usage = z.object({
  promptTokenCount: z.number().positive(),
  cachedContentTokenCount: count,
  candidatesTokenCount: count,
  thoughtsTokenCount: count,
  serviceTier: z.string().catch(""),
});

/** Speaks Gemini's generateContent API. The SDK adds Google's placeholder signature to calls that have none. */
export function createGeminiWire({ endpoint, settings }: ModelConnection): Wire {
  const { model } = settings;
  return async (request, reply, { signal, effort, temperature, flex }) => {
    const thinkingConfig = THINKING_MODELS.test(model)
      ? { includeThoughts: true, ...configureThinking(model, effort) }
      : undefined;
    const call = {
      prompt: buildSdkPrompt(request),
      tools: [],
      maxOutputTokens: settings.maxOutput,
      abortSignal: signal,
    };
    const fields: JsonFields = {
      tools: declareTools(request.tools),
      generationConfig: { temperature, thinkingConfig },
      serviceTier: flex ? "flex" : undefined,
    };
    do {
      const response = await sendThroughSdk(
        (fetch) => createGoogleGenerativeAI({ baseURL: endpoint.base, apiKey: endpoint.key, fetch })(model),
        call,
        endpoint.createSdkFetch(() => fields),
      );
      const reader = new GeminiReader(reply, endpoint);
      await readReply(response, reader, reply, endpoint);
      fields.continuationToken = reader.continuationToken;
    } while (fields.continuationToken);
  };
}

/**
 * Declares tools as JSON Schema. The older format that the SDK writes cannot describe an object with arbitrary keys, so
 * the model would leave such an argument empty.
 */
function declareTools(tools: ToolSpec[]): JsonFields["tools"] {
  const functionDeclarations = tools.map(({ parameters, ...tool }) => ({ ...tool, parametersJsonSchema: parameters }));
  return tools.length > 0 ? [{ functionDeclarations }] : undefined;
}

function configureThinking(model: string, effort: Effort | undefined): JsonFields {
  if (effort === undefined) return {};
  if (model.includes("gemini-2.5")) {
    return { thinkingBudget: Math.max(toBudget(effort), model.includes("pro") ? MIN_PRO_BUDGET : 0) };
  }
  if (typeof effort === "number" && model.includes("gemini-3")) return { thinkingBudget: effort };
  if (effort !== "off") return { thinkingLevel: toLevel(effort) };
  return { thinkingLevel: /gemini-3(\.[0-6])?-flash/.test(model) ? "minimal" : "low" };
}

/** Reads one answer of generateContent. A long reply takes several, each billed, which add to the same draft. */
export class GeminiReader implements StreamReader {
  /** If this is set, the reply continues in another request, which must carry it. */
  continuationToken?: string;
  readonly #reply: ReplyDraft;
  readonly #endpoint: Endpoint;
  readonly #earlierUsage: Record<"input" | "cacheRead" | "output" | "reasoning", number>;
  #finishReason = "";
  #finishMessage = "";

  constructor(reply: ReplyDraft, endpoint: Endpoint) {
    this.#reply = reply;
    this.#endpoint = endpoint;
    this.#earlierUsage = { input: 0, cacheRead: 0, output: 0, ...reply.usage, reasoning: reply.reasoning ?? 0 };
  }

  get hasEnded(): boolean {
    return this.#finishReason !== "";
  }

  take(event: WireEvent): boolean {
    this.#takeUsage(event.usageMetadata);
    const [{ content, finishReason, finishMessage, continuationToken } = {}] = asList(event.candidates);
    for (const part of asList(asFields(content).parts)) this.#takePart(part);
    if (isSet(finishReason)) [this.#finishReason, this.#finishMessage] = [asText(finishReason), asText(finishMessage)];
    if (isSet(asFields(event.promptFeedback).blockReason)) this.#finishReason = "refusal";
    if (finishReason === "CONTINUATION") this.continuationToken = asText(continuationToken) || undefined;
    return Boolean(event.candidates ?? event.promptFeedback ?? event.usageMetadata);
  }

  end(sawDoneMarker: boolean): void {
    const reply = this.#reply;
    if (this.continuationToken) return;
    if (this.hasEnded)
      reply.finish = readFinish(this.#finishReason, reply, this.#endpoint, this.#finishMessage || this.#finishReason);
    else if (sawDoneMarker && reply.usage && reply.parts.length > 0) reply.finish = "complete";
  }

  #takePart({ text, thought, functionCall, thoughtSignature }: WireEvent): void {
    const reply = this.#reply;
    const opaque: Opaque | undefined = thoughtSignature ? { google: { thoughtSignature } } : undefined;
    const type = thought ? "reasoning" : "text";
    const last = reply.parts.at(-1);
    const isSameType = last?.type === type;
    // A signature may follow its text in an empty part.
    if (asText(text) || isSameType) {
      reply.write(type, `${reply.parts.length - Number(isSameType)}`, asText(text), functionCall ? undefined : opaque);
    }
    if (functionCall) this.#takeCall(asFields(functionCall), opaque, last);
  }

  #takeCall({ id, name, args }: WireEvent, opaque: Opaque | undefined, last: ReplyPart | undefined): void {
    const written = typeof args === "string" ? args : JSON.stringify(args ?? {});
    this.#reply.countReceived(asText(name) + written);
    // A gateway that translates from Chat Completions may send the name first, and then the arguments.
    if (!name && last?.type === "call") {
      if (written !== "{}") last.arguments = last.arguments === "{}" ? written : last.arguments + written;
    } else this.#reply.call({ id: asText(id), name: asText(name), arguments: written, opaque });
  }

  #takeUsage(raw: unknown): void {
    const [reply, earlier, reported] = [this.#reply, this.#earlierUsage, usage.safeParse(raw).data];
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
