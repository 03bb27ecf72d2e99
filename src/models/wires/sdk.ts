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
}

/**
 * Has the SDK write and send a request, and returns the answer unread. The SDK knows what each model takes, but its
 * readers drop in silence whatever strays from the protocol, a gateway's calls included.
 */
export async function sentBySdk(
  modelWith: (fetch: Endpoint["fetch"]) => LanguageModelV3,
  call: SdkCall,
  send: Endpoint["fetch"],
): Promise<Response> {
  let answer = new Response();
  const model = modelWith(async (url, init) => {
    answer = await send(url, init);
    return new Response("");
  });
  await model.doStream(optionsOf(call));
  return answer;
}

function optionsOf({ tools, ...call }: SdkCall): LanguageModelV3CallOptions {
  return {
    ...call,
    tools: tools.map(({ parameters, ...tool }) => ({ type: "function", ...tool, inputSchema: parameters })),
  };
}

/** Streams one call into `reply`. `onEvent` sees each event as it was sent, so that a cut stream keeps its usage. */
export async function streamSdk(
  model: LanguageModelV3,
  { onEvent, ...call }: SdkCall & { onEvent: (event: unknown) => void },
  reply: ReplyDraft,
  endpoint: Endpoint,
): Promise<void> {
  const { stream, response } = await model.doStream({ ...optionsOf(call), includeRawChunks: true });
  reply.begun = true;
  let event: unknown;
  for await (const part of stream) {
    if (part.type === "raw") onEvent((event = part.rawValue));
    else if (part.type === "finish") reply.finish = finishOf(part.finishReason, reply, endpoint);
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
