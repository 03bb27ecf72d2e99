import { hash } from "node:crypto";
import type { Message, Request } from "../../context/index.ts";
import type { ReplyPart } from "../../conversation/content.ts";
import type { ModelInfo } from "../../conversation/measures.ts";
import { signsHistory } from "../facts/families.ts";
import { parseObject } from "../../json.ts";

type Reply = Extract<Message, { role: "assistant" }>;

/** Inserted where a provider needs a user turn and the history has none. */
const CONTINUE_MESSAGE: Message = { role: "user", text: "Continue." };

/**
 * Rewrites a request so that `model` accepts it, even if another model wrote the history. Each message's form depends
 * only on earlier ones, which keeps the cached prefix intact. A reply with a `refused` signature loses its reasoning.
 */
export function makeAcceptable(request: Request, model: ModelInfo, refused: ReadonlySet<string>): Request {
  const messages: Message[] = [];
  const ids = new Map<string, string>();
  const needsUserTurn = (): boolean => (messages.at(-1)?.role ?? "assistant") === "assistant";
  let foreignCalls = 0;

  const newCounts = request.messages.map((message) => {
    if (message.role === "assistant") {
      const isOwn = isWrittenBy(model, message);
      const isRefused = refused.size > 0 && listSignatures(message).some((signature) => refused.has(signature));
      const kept =
        isOwn && !isRefused && !hasInvalidSignature(message, model) ? message.parts : dropSignatures(message.parts);
      const parts = keepSendable(kept).map((part) => {
        if (part.type !== "call") return part;
        // Another provider's ids may repeat, or be too long or of the wrong alphabet.
        const id = isOwn ? part.id : `c${String(foreignCalls++).padStart(8, "0")}`;
        ids.set(part.id, id);
        return { ...part, id, name: repairName(part.name), arguments: repairArguments(part.arguments) };
      });
      if (parts.length > 0) messages.push(...(needsUserTurn() ? [CONTINUE_MESSAGE] : []), { ...message, parts });
    } else {
      const text = message.text.trim() === "" ? "(empty)" : message.text;
      const link = message.role === "tool" && { callId: ids.get(message.callId) ?? "", tool: repairName(message.tool) };
      messages.push({ ...message, text, ...link });
    }
    return messages.length;
  });
  if (needsUserTurn()) messages.push(CONTINUE_MESSAGE);
  return { ...request, messages, boundaries: request.boundaries.flatMap((count) => newCounts[count - 1] ?? []) };
}

/** Whether this is the first request since earlier messages were changed, which invalidates signed reasoning. */
export function losesReasoning({ messages }: Request, model: ModelInfo): boolean {
  const replies = messages.filter((message) => message.role === "assistant");
  return (
    replies.every((reply) => hasInvalidSignature(reply, model)) &&
    replies.some((reply) => isWrittenBy(model, reply) && reply.parts.some((part) => part.type === "reasoning"))
  );
}

/** Hashes the provider's opaque fields, which hold its signatures, on each part of a message. */
export function listSignatures(message: Message): string[] {
  const signed = message.role === "assistant" ? message.parts.filter((part) => part.opaque) : [];
  return signed.map((part) => hash("sha256", JSON.stringify(part.opaque), "base64"));
}

function isWrittenBy(model: ModelInfo, { origin }: Reply): boolean {
  return origin.provider === model.provider && origin.model === model.id;
}

function hasInvalidSignature({ predatesRewrite }: Reply, { provider, id }: ModelInfo): boolean {
  return predatesRewrite && signsHistory(provider, id);
}

function dropSignatures(parts: ReplyPart[]): ReplyPart[] {
  return parts.filter((part) => part.type !== "reasoning").map((part) => ({ ...part, opaque: undefined }));
}

/** Providers refuse blank text, and reasoning that nothing follows. */
function keepSendable(parts: ReplyPart[]): ReplyPart[] {
  const filled = parts.filter((part) => part.type !== "text" || part.text.trim() !== "");
  return filled.slice(0, filled.findLastIndex((part) => part.type !== "reasoning") + 1);
}

function repairName(name: string): string {
  return name.replaceAll(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
}

function repairArguments(json: string): string {
  if (json.trim() === "") return "{}";
  return parseObject(json) ? json : JSON.stringify({ invalid_json: json });
}
