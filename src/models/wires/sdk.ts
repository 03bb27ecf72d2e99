import {
  JSONParseError,
  type LanguageModelV3,
  type LanguageModelV3CallOptions,
  type LanguageModelV3FinishReason,
  type LanguageModelV3StreamPart,
} from "@ai-sdk/provider";
import type { Completion } from "../../agent/model/model.ts";
import type { Opaque, ToolSpec } from "../../conversation/content.ts";
import type { Endpoint } from "../endpoint/endpoint.ts";
import type { ReplyDraft } from "./wire.ts";
import { finishFor } from "./ending.ts";

export interface SdkCall extends Omit<LanguageModelV3CallOptions, "tools"> {
  tools: ToolSpec[];
  /** Sees each event as the provider sent it. Usage is read here, so that a cut stream keeps what it reported. */
  onEvent: (event: unknown) => void;
}

type OpenCalls = Map<string, { name: string; arguments: string }>;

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
  /** Calls that have begun. Some gateways never close the last one. */
  const open: OpenCalls = new Map();
  for await (const part of stream) {
    if (part.type === "raw") onEvent((event = part.rawValue));
    else if (part.type === "finish") {
      for (const [id, unclosed] of open) reply.call({ id, ...unclosed });
      reply.finish = finishOf(part.finishReason, reply, endpoint);
    } else if (part.type !== "error") take(part, reply, open);
    else if (JSONParseError.isInstance(part.error)) throw endpoint.notAnApi();
    else if (isErrorEvent(event)) throw endpoint.refused({ body: JSON.stringify(event) });
  }
  if (event === undefined && !response?.headers?.["content-type"]?.includes("event-stream")) throw endpoint.notAnApi();
}

function take(part: LanguageModelV3StreamPart, reply: ReplyDraft, open: OpenCalls): void {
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
    case "tool-input-start":
      return void open.set(part.id, { name: part.toolName, arguments: "" });
    case "tool-input-delta": {
      const call = open.get(part.id);
      if (call) call.arguments += part.delta;
      return reply.grow(part.delta);
    }
    case "tool-call":
      open.delete(part.toolCallId);
      return reply.call({ id: part.toolCallId, name: part.toolName, arguments: part.input, opaque });
    default:
  }
}

/** Undefined where the stream ended without a word. */
function finishOf(
  { unified, raw }: LanguageModelV3FinishReason,
  reply: ReplyDraft,
  endpoint: Endpoint,
): Completion["finish"] | undefined {
  if (unified === "content-filter") return "refused";
  if (raw !== undefined) return finishFor(raw, reply, endpoint);
  return unified === "stop" || unified === "tool-calls" ? "complete" : undefined;
}

function isErrorEvent(event: unknown): boolean {
  return typeof event === "object" && event !== null && /"error":\s?[{"]|"type":"error"/.test(JSON.stringify(event));
}
