import type { Message, Request } from "../../../context/index.ts";
import { joinText, listCalls, type ReplyPart } from "../../../conversation/content.ts";
import { chooseBreakpoints } from "../wire.ts";
import type { Features } from "../features.ts";
import type { Json, JsonFields } from "../../../json.ts";
import { IN_CONTENT } from "../../checks/thoughts.ts";

type Part = JsonFields & { type: string; text?: string };
interface ChatMessage {
  role: string;
  content: Part[];
  rest?: JsonFields;
}

export interface MessageRules {
  /** The fields, such as `cache_control`, that end a cached prefix. Absent if the endpoint takes none. */
  cacheMark?: JsonFields;
  /**
   * How the endpoint treats earlier reasoning that is sent back. Where it is required, every assistant turn has
   * `reasoning_content`, even if empty.
   */
  reasoning: "required" | "accepted" | "refused";
  features: Features;
}

export function buildChatMessages(request: Request, { cacheMark, reasoning, features }: MessageRules): Json[] {
  const breakpoints = chooseBreakpoints(request);
  const system = { type: "text", text: request.system, ...cacheMark };
  const messages: ChatMessage[] = request.system ? [{ role: "system", content: [system] }] : [];
  for (const [at, message] of request.messages.entries()) {
    const next = convertMessage(message, reasoning);
    if (breakpoints.has(at)) Object.assign(next.content.at(-1) ?? {}, cacheMark);
    const last = messages.at(-1);
    // Some endpoints refuse a user message right after a tool's result.
    if (last?.role === "tool" && next.role === "user" && !features.use("user-after-result")) {
      messages.push({ role: "assistant", content: [{ type: "text", text: "OK." }] });
    }
    // Many chat templates insist that roles alternate.
    if (last?.role === "user" && next.role === "user") last.content.push(...next.content);
    else messages.push(next);
  }
  return messages.map(({ role, content, rest }) => {
    // Not every server takes text in parts.
    const isPlain = role === "assistant" || (!cacheMark && content.every((part) => part.type === "text"));
    const text = content.map((part) => part.text).join("\n\n");
    const plain = text === "" && !features.use("empty-text") ? null : text;
    return { role, content: isPlain ? plain : content, ...rest } as Json;
  });
}

function convertMessage(message: Message, reasoning: MessageRules["reasoning"]): ChatMessage {
  const text = { type: "text", text: message.role === "assistant" ? joinText(message.parts) : message.text };
  if (message.role === "tool") return { role: "tool", content: [text], rest: { tool_call_id: message.callId } };
  if (message.role === "user") {
    const url = message.image && `data:${message.image.mediaType};base64,${message.image.base64}`;
    return { role: "user", content: url ? [{ type: "image_url", image_url: { url } }, text] : [text] };
  }
  const calls = listCalls(message.parts).map(({ id, name, arguments: written, opaque }): Json => {
    const signature = opaque?.chat?.thoughtSignature;
    const signed = signature ? { extra_content: { google: { thought_signature: signature } } } : undefined;
    return { id, type: "function", function: { name, arguments: written }, ...signed };
  });
  const rest = {
    reasoning_content: reasoning === "required" ? "" : undefined,
    ...(reasoning !== "refused" && buildReasoningFields(message.parts)),
    tool_calls: calls.length > 0 ? calls : undefined,
  };
  return { role: "assistant", content: [text], rest };
}

/** Reasoning goes back in the field that it came in. */
function buildReasoningFields(parts: ReplyPart[]): JsonFields {
  const reasoning = parts.find((part) => part.type === "reasoning");
  if (!reasoning) return {};
  const { details, blocks, field } = reasoning.opaque?.chat ?? {};
  if (details) return { reasoning_details: details };
  if (blocks) return { thinking_blocks: blocks };
  if (field === IN_CONTENT)
    return { content: `<think>\n${joinText(parts, "reasoning")}\n</think>\n\n${joinText(parts)}` };
  return { [typeof field === "string" ? field : "reasoning_content"]: joinText(parts, "reasoning") };
}
