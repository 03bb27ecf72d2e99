import * as vscode from "vscode";
import { type CallOptions, type Completion, type Model, ModelError } from "../agent/model/model.ts";
import type { ModelSettings } from "../agent/settings.ts";
import type { Message, Request } from "../context/index.ts";
import type { ReplyPart } from "../conversation/content.ts";
import { type Json, parseJson } from "../json.ts";
import { readChatUsage } from "../models/wires/chat/usage.ts";
import { unlessAborted } from "../waiting.ts";

type Turn = vscode.LanguageModelChatMessage;
type TurnPart = Turn["content"][number];

/** `maxInputTokens` already leaves room for the reply. */
const REPLY_TOKENS = 4096;

/** Copilot registers these for its own agents' pickers, and they answer no request. */
const UNUSABLE_VENDORS = new Set(["copilotcli", "claude-code"]);

/** The editor streams and takes these parts, though its stable types do not name them. Gemini's hold its signatures. */
interface ThinkingPart {
  value: string | string[];
  id?: string;
  metadata?: Json;
}
const { LanguageModelThinkingPart: ThinkingPart } = vscode as unknown as {
  LanguageModelThinkingPart: new (value: string, id?: Json, metadata?: Json) => ThinkingPart;
};

export async function listEditorModels(): Promise<{ id: string; name: string; contextWindow: number }[]> {
  return (await findUsableModels()).map((model) => ({
    id: qualifyId(model),
    name: `${model.name} (${model.vendor})`,
    contextWindow: measureWindow(model),
  }));
}

async function findUsableModels(): Promise<vscode.LanguageModelChat[]> {
  return (await vscode.lm.selectChatModels()).filter(({ vendor }) => !UNUSABLE_VENDORS.has(vendor));
}

/** One of the models that other extensions give the editor, such as Copilot's. It makes one attempt per call. */
export async function connectEditorModel(settings: ModelSettings): Promise<Model> {
  const offered = await findUsableModels();
  const model = offered.find((candidate) => [qualifyId(candidate), candidate.id].includes(settings.model));
  if (!model) throw createNotFoundError(settings.model);
  const contextWindow = Math.min(measureWindow(model), settings.contextWindow ?? Infinity);
  const maxOutput = Math.min(REPLY_TOKENS, contextWindow >> 3);
  const host = `VS Code (${model.vendor})`;
  let isWarned = model.vendor !== "copilot";
  return {
    info: { provider: settings.provider, id: settings.model, host, contextWindow, maxOutput },
    complete(request, options) {
      const text = vscode.l10n.t(
        "Copilot bills these tokens against your AI credits. An older annual plan may count each step as a premium request.",
      );
      if (!isWarned) options.onProgress({ type: "notice", kind: "other", text });
      isWarned = true;
      return complete(model, request, options, settings.temperature);
    },
  };
}

function qualifyId(model: vscode.LanguageModelChat): string {
  return `${model.vendor}/${model.id}`;
}

function measureWindow({ maxInputTokens }: vscode.LanguageModelChat): number {
  return maxInputTokens + Math.min(REPLY_TOKENS, maxInputTokens >> 3);
}

async function complete(
  model: vscode.LanguageModelChat,
  request: Request,
  options: CallOptions,
  temperature?: number,
): Promise<Completion> {
  const { signal } = options;
  const cancellation = new vscode.CancellationTokenSource();
  const output: Completion = { parts: [], finish: "complete" };
  const cancel = (): void => cancellation.cancel();
  signal.addEventListener("abort", cancel);

  async function stream(): Promise<void> {
    signal.throwIfAborted();
    const tools = request.tools.map(({ parameters, ...tool }) => ({ ...tool, inputSchema: parameters }));
    const justification = vscode.l10n.t("Tokenfold sends your task and the files that it reads to this model.");
    const response = await model.sendRequest(
      buildTurns(request),
      { tools, justification, modelOptions: temperature === undefined ? undefined : { temperature } },
      cancellation.token,
    );
    for await (const part of response.stream) {
      signal.throwIfAborted();
      if (part instanceof vscode.LanguageModelTextPart) {
        const last = output.parts.at(-1);
        if (last?.type === "text") last.text += part.value;
        else output.parts.push({ type: "text", text: part.value });
        options.onProgress({ type: "text", delta: part.value });
      } else if (part instanceof ThinkingPart) {
        options.onProgress({ type: "reasoning", delta: addThinking(output.parts, part) });
      } else if (part instanceof vscode.LanguageModelToolCallPart) {
        output.parts.push({ type: "call", id: part.callId, name: part.name, arguments: JSON.stringify(part.input) });
      } else if (part instanceof vscode.LanguageModelDataPart && part.mimeType === "usage") {
        // Newer builds of Copilot report usage in OpenAI's shape.
        output.usage = readChatUsage(parseJson(new TextDecoder().decode(part.data)));
      }
    }
  }

  try {
    // Stop must work even on a provider that ignores the token.
    await unlessAborted(stream(), signal);
    return output;
  } catch (error) {
    const finish = signal.aborted ? undefined : readFinish(error);
    if (finish) return { ...output, finish };
    const { kind, message, details } = signal.aborted
      ? new ModelError("aborted", vscode.l10n.t("Stopped."))
      : toModelError(error, model);
    throw new ModelError(kind, message, {
      ...details,
      partial: signal.aborted || output.parts.length > 0 ? output : undefined,
    });
  } finally {
    signal.removeEventListener("abort", cancel);
    cancellation.dispose();
  }
}

/**
 * Appends streamed reasoning, and returns the new text. A signature in `metadata` ends a part, because it must be sent
 * back in the same position.
 */
function addThinking(parts: ReplyPart[], { value, id, metadata }: ThinkingPart): string {
  const text = [value].flat().join("");
  const opaque = { vscode: { ...(id && { id }), ...(metadata && { metadata }) } };
  const last = parts.at(-1);
  if (last?.type === "reasoning" && !last.opaque?.vscode?.metadata && last.opaque?.vscode?.id === opaque.vscode.id) {
    Object.assign(last, { text: last.text + text, opaque });
  } else parts.push({ type: "reasoning", text, opaque });
  return text;
}

/** The API has no system role, and takes results as parts of a user turn. */
function buildTurns({ system, messages }: Request): Turn[] {
  const { User, Assistant } = vscode.LanguageModelChatMessageRole;
  const turns = system ? [vscode.LanguageModelChatMessage.User(system)] : [];
  for (const [at, message] of messages.entries()) {
    const parts = convertMessage(message);
    const last = turns.at(-1);
    if (last && message.role === "tool" && messages[at - 1]?.role === "tool")
      last.content = [...last.content, ...parts];
    else turns.push(new vscode.LanguageModelChatMessage(message.role === "assistant" ? Assistant : User, parts));
  }
  return turns;
}

function convertMessage(message: Message): TurnPart[] {
  if (message.role === "assistant") return message.parts.flatMap(convertReplyPart);
  const text = new vscode.LanguageModelTextPart(message.text);
  if (message.role === "tool") return [new vscode.LanguageModelToolResultPart(message.callId, [text])];
  const { image } = message;
  return image
    ? [vscode.LanguageModelDataPart.image(Buffer.from(image.base64, "base64"), image.mediaType), text]
    : [text];
}

function convertReplyPart(part: ReplyPart): TurnPart[] {
  if (part.type === "reasoning") {
    const { id, metadata } = part.opaque?.vscode ?? {};
    return [new ThinkingPart(part.text, id, metadata) as TurnPart];
  }
  if (part.type !== "call") return [new vscode.LanguageModelTextPart(part.text)];
  return [new vscode.LanguageModelToolCallPart(part.id, part.name, JSON.parse(part.arguments) as object)];
}

function createNotFoundError(id: string): ModelError {
  const message = vscode.l10n.t("VS Code offers no model named {0}. Sign in to its provider, or select another.", id);
  return new ModelError("request", message);
}

/** Copilot throws an error when a reply is too long or is filtered. Both are treated as the end of the reply. */
function readFinish(error: unknown): Completion["finish"] | undefined {
  const { message } = error as Error;
  if (/response (is )?too long/i.test(message)) return "length";
  return /response (got|was) filtered/i.test(message) ? "refused" : undefined;
}

/** Converts an error to a `ModelError`. The API has only three error codes, so the rest go by name and message. */
function toModelError(error: unknown, model: vscode.LanguageModelChat): ModelError {
  const { code, name, message } = error as vscode.LanguageModelError;
  if (code === "NotFound") return createNotFoundError(qualifyId(model));
  if (code === "NoPermissions") {
    const text = vscode.l10n.t(
      "Tokenfold may not use {0}. Allow it under Accounts, Manage Language Model Access.",
      model.name,
    );
    return new ModelError("auth", text);
  }
  const text = vscode.l10n.t(
    "{0} did not answer. Check its provider, or select another model. ({1})",
    model.name,
    message,
  );
  // Copilot blocks an extension for a while after too many requests.
  const isLimited = code === "Blocked" || name === "ChatRateLimited" || /rate.?limit|too many requests/i.test(message);
  if (name === "ChatQuotaExceeded" || (name !== "ChatRateLimited" && /quota/i.test(message)))
    return new ModelError("billing", text);
  if (isLimited) return new ModelError("rate-limit", text, { fix: "rate" });
  if (/token limit|too long|exceeds the limit of|context (length|window)/i.test(message)) {
    return new ModelError("overflow", text);
  }
  if (/malformed.{0,20}call|invalid JSON.{0,20}(tool|call)/i.test(message)) return new ModelError("malformed", text);
  // A rejected request would fail again. Any other failure, such as a broken stream, is retried.
  const isRefusal = /\b4(0[0-4]|22)\b|invalid|not supported|unsupported|API key/i.test(message);
  return new ModelError(isRefusal ? "request" : "server", text);
}
