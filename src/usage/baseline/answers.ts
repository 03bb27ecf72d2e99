import { callsOf, type ToolCall, wireText } from "../../conversation/content.ts";
import type { Event, ReplyEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import { TOOL } from "../../conversation/tool-names.ts";

/** Answers that came with a check and were never shown. The baseline's model is not asked for any, so they are waste. */
export class UnusedAnswers {
  readonly #tokens = new Map<EventId, number>();
  #offered?: { reply: EventId; tokens: number };
  /** Of the one that the latest request is the first to carry. */
  newTokens = 0;

  /** Whether the latest reply holds an answer that was not shown. */
  get isOpen(): boolean {
    return this.#offered !== undefined;
  }

  follow(event: Event): void {
    if (event.type === "reply") {
      const tokens = answerTokens(event);
      this.#offered = tokens > 0 ? { reply: event.id, tokens } : undefined;
      this.newTokens = 0;
    } else if (event.type === "answer") this.#offered = undefined;
    else if (event.type === "request" && this.#offered) {
      this.#tokens.set(this.#offered.reply, this.#offered.tokens);
      this.newTokens = this.#offered.tokens;
      this.#offered = undefined;
    }
  }

  tokensIn(holds: (reply: EventId) => boolean): number {
    return [...this.#tokens].reduce((sum, [reply, tokens]) => sum + (holds(reply) ? tokens : 0), 0);
  }
}

function answerTokens({ parts, tokens }: ReplyEvent): number {
  const chars = callsOf(parts).reduce((sum, call) => sum + answerChars(call), 0);
  return chars && Math.ceil((tokens * chars) / wireText(parts).length);
}

function answerChars({ name, arguments: text }: ToolCall): number {
  return (name === TOOL.command && /"answer"\s*:\s*"(?:[^"\\]|\\.)+"/.exec(text)?.[0].length) || 0;
}
