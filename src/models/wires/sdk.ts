import {
  JSONParseError,
  type LanguageModelV3,
  type LanguageModelV3CallOptions,
  type LanguageModelV3FinishReason,
  type LanguageModelV3StreamPart,
} from "@ai-sdk/provider";
import type { Completion } from "../../agent/model/model.ts";
import type { Opaque, ToolSpec } from "../../conversation/content.ts";
import type { Endpoint } from "../endpoint.ts";
import type { ReplyDraft } from "../wire.ts";

export interface SdkCall extends Omit<LanguageModelV3CallOptions, "tools"> {
  tools: ToolSpec[];
  /** Sees each event as the provider sent it. Usage is read here, so that a cut stream keeps what it reported. */
  onEvent: (event: unknown) => void;
}

/** Streams one call of an AI SDK model into `reply`. */
export async function streamSdk(
  model: LanguageModelV3,
  { tools, onEvent, ...call }: SdkCall,
  reply: ReplyDraft,
  endpoint: Endpoint,
): Promise<void> {
  const { stream, response } = await model.doStream({
    ...call,
    tools: tools.map(({ parameters, ...tool }) => ({ type: "function", ...tool, inputSchema: parameters })),
    includeRawChunks: true,
  });
  reply.begun = true;
  let event: unknown;
  for await (const part of stream) {
    if (part.type === "raw") onEvent((event = part.rawValue));
    else if (part.type !== "error") take(part, reply);
    else if (JSONParseError.isInstance(part.error)) throw endpoint.notAnApi();
    else if (isErrorEvent(event)) throw endpoint.refused({ body: JSON.stringify(event) });
  }
  if (event === undefined && !response?.headers?.["content-type"]?.includes("event-stream")) throw endpoint.notAnApi();
}

function take(part: LanguageModelV3StreamPart, reply: ReplyDraft): void {
  const opaque = "providerMetadata" in part ? (part.providerMetadata as Opaque | undefined) : undefined;
  switch (part.type) {
    case "text-start":
    case "text-delta":
    case "text-end":
      return reply.write("text", part.id, "delta" in part ? part.delta : "", opaque);
    case "reasoning-start":
    case "reasoning-delta":
    case "reasoning-end":
      return reply.write("reasoning", part.id, "delta" in part ? part.delta : "", opaque);
    case "tool-input-delta":
      return reply.grow(part.delta);
    case "tool-call":
      return reply.call({ id: part.toolCallId, name: part.toolName, arguments: part.input, opaque });
    case "finish":
      reply.finish = finishOf(part.finishReason);
      return;
    default:
  }
}

function finishOf({ unified, raw }: LanguageModelV3FinishReason): Completion["finish"] | undefined {
  if (unified === "stop" || unified === "tool-calls") return "complete";
  if (unified === "length") return "length";
  if (unified === "content-filter") return "refused";
  // Self-hosted servers have words of their own for a normal end. Any other word is a failure.
  return raw !== undefined && /^(eos|end|stop|tool)/i.test(raw) ? "complete" : undefined;
}

function isErrorEvent(event: unknown): boolean {
  return typeof event === "object" && event !== null && /"error":\s?[{"]|"type":"error"/.test(JSON.stringify(event));
}
