import { ModelError } from "../../../agent/model/model.ts";
import { callsOf, type ReplyPart, textOf } from "../../../conversation/content.ts";
import { LIMITS } from "../../../limits.ts";
import type { Endpoint } from "../../endpoint/endpoint.ts";
import { fieldsOf, listOf, parseObject, textIn } from "../../json.ts";
import { endlessReply, type ReplyDraft } from "../wire.ts";
import { finishFor } from "../ending.ts";
import { readEvents, type StreamEvent } from "../events.ts";
import { CallAssembler } from "./calls.ts";
import { ReasoningReader } from "./reasoning.ts";
import { readChatUsage, readCost, readReasoningTokens } from "./usage.ts";

/** Reads one answer of Chat Completions into a reply, as leniently as real servers make necessary. */
export class ChatReader {
  readonly #reply: ReplyDraft;
  readonly #endpoint: Endpoint;
  readonly #reasoning = new ReasoningReader();
  readonly #calls = new CallAssembler();
  /** The server's word for how the reply ended. */
  #ending = "";
  #hasRefused = false;
  #hasChoices = false;
  /** What it says it charged, in a unit that only the caller can know. */
  cost?: number;

  constructor(reply: ReplyDraft, endpoint: Endpoint) {
    this.#reply = reply;
    this.#endpoint = endpoint;
  }

  async read(response: Response, maxOutput = Infinity): Promise<void> {
    const reply = this.#reply;
    const isDone = await readEvents(response, this.#endpoint, (event) => this.#take(event)).catch((error: unknown) => {
      // A connection that breaks after the reply has ended loses only its usage.
      if (this.#ending && error instanceof ModelError && error.kind === "cut") return false;
      throw error;
    });
    if (!this.#hasChoices && !response.headers.get("content-type")?.includes("stream")) throw this.#endpoint.notAnApi();
    this.#reasoning.attachTo(reply);
    for (const call of this.#calls.calls()) reply.call(call);

    if (this.#hasRefused) reply.finish = "refused";
    else if (this.#ending) reply.finish = finishFor(this.#ending, reply, this.#endpoint);
    else if (isDone && (reply.usage?.output ?? 0) >= maxOutput) reply.finish = "length";
    // Gateways also close a stream that broke upstream with `[DONE]`, but then without usage.
    else if (isDone && (reply.usage || seemsWhole(reply.parts))) reply.finish = "complete";
  }

  #take(event: StreamEvent): void {
    const reply = this.#reply;
    const [choice = {}] = listOf(event.choices);
    const usage = event.usage ?? choice.usage ?? fieldsOf(event.x_groq).usage;
    reply.usage = readChatUsage(usage) ?? reply.usage;
    reply.reasoning = readReasoningTokens(usage) ?? reply.reasoning;
    reply.isFlex ||= event.service_tier === "flex";
    this.cost = readCost(usage) ?? this.cost;
    if (choice.error || isError(event)) {
      throw this.#endpoint.refused({ body: JSON.stringify(choice.error ? { error: choice.error } : event) });
    }
    this.#hasChoices ||= Array.isArray(event.choices);

    if (choice.delta) this.#takeDelta(fieldsOf(choice.delta));
    else if (choice.message) this.#takeWhole(fieldsOf(choice.message));
    const ending = textIn(choice.finish_reason).replace(/^(null|none)$/i, "");
    // OpenRouter reports Gemini's malformed call as a normal end, or as an error without a cause.
    if (/malformed/i.test(textIn(choice.native_finish_reason))) this.#ending = textIn(choice.native_finish_reason);
    else if (ending && (this.#ending === "" || ending !== "stop")) this.#ending = ending;
    // A message in one piece has ended, whether or not it says so.
    if (choice.message && !choice.delta) this.#ending ||= "stop";
  }

  #takeDelta(delta: StreamEvent): void {
    this.#write("reasoning", this.#reasoning.read(delta));
    this.#write("text", textIn(delta.content) + textIn(delta.refusal));
    this.#hasRefused ||= textIn(delta.refusal) !== "";
    for (const part of listOf(delta.content)) {
      this.#write(
        "reasoning",
        textIn(part.thinking) ||
          listOf(part.thinking)
            .map(({ text }) => textIn(text))
            .join(""),
      );
      this.#write("text", textIn(part.text));
    }
    for (const piece of [delta.tool_calls ?? delta.function_call ?? []].flat()) {
      this.#reply.grow(this.#calls.add(piece));
      if (this.#calls.size > LIMITS.streamedCalls) throw endlessReply();
    }
  }

  /** It may repeat what was streamed before it. */
  #takeWhole({ content, tool_calls: calls, ...rest }: StreamEvent): void {
    const { parts } = this.#reply;
    const numbered = listOf(calls).map((call, index) => ({ ...call, index }));
    this.#takeDelta({
      ...(parts.length === 0 && rest),
      content: textOf(parts) === "" ? content : undefined,
      tool_calls: this.#calls.size === 0 && numbered.length > 0 ? numbered : undefined,
    });
  }

  #write(type: "text" | "reasoning", delta: string): void {
    if (delta) this.#reply.write(type, "", delta);
  }
}

/** Most servers have `error`; vLLM, MiniMax and DashScope each have a form of their own. */
function isError({ error, object, base_resp: base, choices, message, msg, detail }: StreamEvent): boolean {
  const hasError = typeof error === "object" ? Object.values(fieldsOf(error)).some(Boolean) : Boolean(error);
  const isBareMessage = !choices && typeof (message ?? msg ?? detail) === "string";
  return hasError || object === "error" || Boolean(fieldsOf(base).status_code) || isBareMessage;
}

function seemsWhole(parts: ReplyPart[]): boolean {
  return parts.length > 0 && callsOf(parts).every((call) => parseObject(call.arguments));
}
