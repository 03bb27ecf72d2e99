import type { Image, ReplyPart, ToolSpec } from "../../conversation/content.ts";
import type { ReplyEvent } from "../../conversation/events.ts";

export type Message =
  | { role: "user"; text: string; image?: Image }
  | {
      role: "assistant";
      parts: ReplyPart[];
      origin: ReplyEvent["origin"];
      /** Earlier text changed after this was written, so reasoning that is signed over the prefix is void. */
      predatesRewrite: boolean;
    }
  | { role: "tool"; callId: string; tool: string; text: string; failed: boolean };

/** A request in no provider's format. Every call is followed by its result; user messages may be adjacent. */
export interface Request {
  system: string;
  tools: ToolSpec[];
  messages: Message[];
  /** Message counts, ascending, that a later request is likely to share: places for cache breakpoints. */
  boundaries: number[];
}
