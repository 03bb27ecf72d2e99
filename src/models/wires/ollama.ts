import { z } from "zod";
import { type Effort, toLevel } from "../../agent/model/effort.ts";
import type { Message } from "../../context/index.ts";
import { listCalls, joinText } from "../../conversation/content.ts";
import { parseObject } from "../../json.ts";
import type { ModelConnection, ReplyDraft, Wire } from "./wire.ts";
import { count } from "./chat/usage.ts";
import { readReply } from "./events.ts";

const toolCall = z.object({
  id: z.string().catch(""),
  function: z.object({ name: z.string(), arguments: z.json().optional() }),
});
const chunk = z.object({
  message: z
    .object({ content: z.string().nullish(), thinking: z.string().nullish(), tool_calls: z.array(toolCall).nullish() })
    .nullish(),
  done: z.boolean(),
  done_reason: z.string().optional(),
  prompt_eval_count: count,
  prompt_eval_cached_count: count,
  eval_count: count,
});

/** Speaks Ollama's native API, the only one in which the window can be set and silent truncation turned off. */
export function createOllamaWire({ endpoint, settings, info }: ModelConnection): Wire {
  return async ({ system, tools, messages }, reply, { signal, effort, temperature }) => {
    const body = {
      model: settings.model,
      messages: [...(system ? [{ role: "system", content: system }] : []), ...messages.map(convertMessage)],
      tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
      stream: true,
      truncate: false,
      shift: false,
      think: effort && configureThinking(settings.model, effort),
      options: { num_ctx: info.contextWindow, num_predict: settings.maxOutput, temperature },
    };
    const response = await endpoint.post("/api/chat", body, signal);
    const reader = { hasEnded: false, take: (event: unknown) => readChunk(event, reply), end: () => {} };
    await readReply(response, reader, reply, endpoint);
  };
}

/** Only gpt-oss has levels, and it cannot be turned off. */
function configureThinking(model: string, effort: Effort): boolean | string {
  if (!model.includes("gpt-oss")) return effort !== "off";
  return effort === "off" ? "low" : toLevel(effort);
}

function readChunk(event: unknown, reply: ReplyDraft): boolean {
  const { data } = chunk.safeParse(event);
  if (!data) return false;
  const { message, done, ...end } = data;
  if (message?.thinking) reply.write("reasoning", "", message.thinking);
  if (message?.content) reply.write("text", "", message.content);
  for (const { id, function: call } of message?.tool_calls ?? []) {
    reply.call({ id, name: call.name, arguments: JSON.stringify(call.arguments ?? {}) });
  }
  if (!done) return true;
  reply.finish = end.done_reason === "length" ? "length" : "complete";
  const { prompt_eval_count: prompt, prompt_eval_cached_count: cacheRead, eval_count: output } = end;
  if (prompt > 0) reply.usage = { input: prompt - cacheRead, cacheRead, cacheWrite: 0, output };
  return true;
}

function convertMessage(message: Message): object {
  const { role } = message;
  if (role === "user") return { role, content: message.text, images: message.image && [message.image.base64] };
  if (role === "tool") return { role, content: message.text, tool_name: message.tool, tool_call_id: message.callId };
  const calls = listCalls(message.parts).map(({ id, name, arguments: written }) => ({
    id,
    function: { name, arguments: parseObject(written) },
  }));
  return { role, content: joinText(message.parts), thinking: joinText(message.parts, "reasoning"), tool_calls: calls };
}
