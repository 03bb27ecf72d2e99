import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  LanguageModelV3Prompt,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import type { Message, Request } from "../../context/index.ts";
import type { ToolSpec } from "../../conversation/content.ts";
import type { Endpoint } from "../endpoint/endpoint.ts";
import { parseObject } from "../../json.ts";
import { chooseBreakpoints } from "./wire.ts";

interface SdkCall extends Omit<LanguageModelV3CallOptions, "tools"> {
  tools: ToolSpec[];
}

/**
 * Uses the AI SDK to build and send a request, and returns the raw response. The SDK knows what each model accepts, but
 * its parsers silently drop anything that strays from the protocol, even a gateway's tool calls.
 */
export async function sendThroughSdk(
  createModel: (fetch: Endpoint["fetch"]) => LanguageModelV3,
  call: SdkCall,
  send: Endpoint["fetch"],
): Promise<Response> {
  let answer = new Response();
  const model = createModel(async (url, init) => {
    answer = await send(url, init);
    return new Response("");
  });
  await model.doStream(toSdkOptions(call));
  return answer;
}

function toSdkOptions({ tools, ...call }: SdkCall): LanguageModelV3CallOptions {
  return {
    ...call,
    tools: tools.map(({ parameters, ...tool }) => ({ type: "function", ...tool, inputSchema: parameters })),
  };
}

/** A request as the AI SDK takes it. `cacheMark` goes on the system prompt and on each breakpoint. */
export function buildSdkPrompt(request: Request, cacheMark?: SharedV3ProviderOptions): LanguageModelV3Prompt {
  const marked = chooseBreakpoints(request);
  const prompt: LanguageModelV3Prompt = [];
  if (request.system) prompt.push({ role: "system", content: request.system, providerOptions: cacheMark });
  for (const [at, message] of request.messages.entries()) {
    const next = convertMessage(message, marked.has(at) ? cacheMark : undefined);
    const last = prompt.at(-1);
    // Gemini wants all the results of one reply in one turn.
    if (last?.role === "tool" && next.role === "tool") last.content.push(...next.content);
    else if (last?.role === "user" && next.role === "user") last.content.push(...next.content);
    else prompt.push(next);
  }
  return prompt;
}

function convertMessage(message: Message, providerOptions?: SharedV3ProviderOptions): LanguageModelV3Message {
  if (message.role === "user") {
    const { image, text } = message;
    const images = image ? [{ type: "file", mediaType: image.mediaType, data: image.base64 } as const] : [];
    return { role: "user", content: [...images, { type: "text", text, providerOptions }] };
  }
  if (message.role === "tool") {
    const { callId: toolCallId, tool: toolName, text: value } = message;
    const output = { type: message.failed ? "error-text" : "text", value } as const;
    return { role: "tool", content: [{ type: "tool-result", toolCallId, toolName, output, providerOptions }] };
  }
  const content = message.parts.map((part) => {
    const signed = { providerOptions: part.opaque };
    if (part.type !== "call") return { type: part.type, text: part.text, ...signed };
    const input = parseObject(part.arguments);
    return { type: "tool-call" as const, toolCallId: part.id, toolName: part.name, input, ...signed };
  });
  return { role: "assistant", content };
}
