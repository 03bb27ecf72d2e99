import { listCalls, type ReplyPart, joinText } from "../../../conversation/content.ts";
import type { Endpoint } from "../../endpoint/endpoint.ts";
import { asFields, asList, parseObject, asText } from "../../../json.ts";
import type { ReplyDraft } from "../wire.ts";
import { readFinish } from "../ending.ts";
import type { WireEvent, StreamReader } from "../events.ts";
import { CallAssembler } from "../calls.ts";
import { ReasoningReader } from "./reasoning.ts";
import { readChatUsage, readCost, readReasoningTokens } from "./usage.ts";

/** Reads one answer of Chat Completions into a reply, as leniently as real servers make necessary. */
export class ChatReader implements StreamReader {
  readonly #reply: ReplyDraft;
  readonly #endpoint: Endpoint;
  readonly #maxOutput: number;
  readonly #reasoning = new ReasoningReader();
  readonly #calls = new CallAssembler();
  /** The server's word for how the reply ended. */
  #ending = "";
  #hasRefused = false;
  #hasDeltas = false;
  /** The cost that the server reports. Its unit depends on the provider. */
  cost?: number;

  constructor(reply: ReplyDraft, endpoint: Endpoint, maxOutput = Infinity) {
    this.#reply = reply;
    this.#endpoint = endpoint;
    this.#maxOutput = maxOutput;
  }

  get hasEnded(): boolean {
    return this.#ending !== "";
  }

  end(isDone: boolean): void {
    const reply = this.#reply;
    this.#reasoning.attachTo(reply);
    reply.placeCalls(this.#calls.listCalls());

    if (this.#hasRefused) reply.finish = "refused";
    else if (this.#ending) reply.finish = readFinish(this.#ending, reply, this.#endpoint);
    else if (isDone && (reply.usage?.output ?? 0) >= this.#maxOutput) reply.finish = "length";
    // Gateways also close a stream that broke upstream with `[DONE]`, but then without usage.
    else if (isDone && (reply.usage || seemsWhole(reply.parts))) reply.finish = "complete";
  }

  take(event: WireEvent): boolean {
    const reply = this.#reply;
    const choices = asList(event.choices);
    const usage = event.usage ?? choices[0]?.usage ?? asFields(event.x_groq).usage;
    reply.usage = readChatUsage(usage) ?? reply.usage;
    reply.reasoning = readReasoningTokens(usage) ?? reply.reasoning;
    reply.isFlex ||= event.service_tier === "flex";
    this.cost = readCost(usage) ?? this.cost;
    // Only one is asked for, but Copilot's gateways put Claude's text and its calls into a choice each.
    for (const choice of choices) this.#takeChoice(choice);
    return Array.isArray(event.choices);
  }

  #takeChoice(choice: WireEvent): void {
    if (choice.error) throw this.#endpoint.createRefusalError({ body: JSON.stringify({ error: choice.error }) });
    const { size } = this.#reply;
    this.#hasDeltas ||= Boolean(choice.delta);
    if (choice.delta) this.#takeDelta(asFields(choice.delta));
    if (choice.message && (!choice.delta || choice.finish_reason)) this.#takeWhole(asFields(choice.message));
    // Open WebUI sends "stop" after every piece, so a "stop" that more content follows is ignored.
    if (this.#ending === "stop" && this.#reply.size > size) this.#ending = "";
    const ending = asText(choice.finish_reason).replace(/^(null|none)$/i, "");
    // OpenRouter reports Gemini's malformed call as a normal end, or as an error without a cause.
    if (/malformed/i.test(asText(choice.native_finish_reason))) this.#ending = asText(choice.native_finish_reason);
    else if (ending && (this.#ending === "" || ending !== "stop")) this.#ending = ending;
    // A message in one piece has ended, whether or not it says so.
    if (choice.message && !choice.delta) this.#ending ||= "stop";
  }

  #takeDelta(delta: WireEvent): void {
    this.#write("reasoning", this.#reasoning.read(delta));
    this.#write("text", asText(delta.content) + asText(delta.refusal));
    this.#hasRefused ||= asText(delta.refusal) !== "";
    for (const part of asList(delta.content)) {
      this.#write(
        "reasoning",
        asText(part.thinking) ||
          asList(part.thinking)
            .map(({ text }) => asText(text))
            .join(""),
      );
      this.#write("text", asText(part.text));
    }
    const pieces = [delta.tool_calls ?? []].flat();
    for (const piece of pieces.length > 0 ? pieces : [delta.function_call ?? []].flat()) {
      this.#reply.grow(this.#calls.add(piece));
    }
  }

  /** Takes a whole message, which may repeat what was streamed before it or stand in for a delta. */
  #takeWhole({ content, tool_calls: calls, ...rest }: WireEvent): void {
    const { parts } = this.#reply;
    const [known, text] = [joinText(parts), asText(content)];
    const added = text.startsWith(known) ? text.slice(known.length) : this.#hasDeltas ? "" : text;
    const numbered = asList(calls).map((call, index) => ({ ...call, index }));
    this.#takeDelta({
      ...(parts.length === 0 && rest),
      content: known === "" ? content : added,
      tool_calls: this.#calls.size === 0 || !this.#hasDeltas ? numbered : undefined,
    });
  }

  #write(type: "text" | "reasoning", delta: string): void {
    if (delta) this.#reply.write(type, "", delta);
  }
}

function seemsWhole(parts: ReplyPart[]): boolean {
  return parts.length > 0 && listCalls(parts).every((call) => parseObject(call.arguments));
}
