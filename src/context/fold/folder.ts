import type { Conversation } from "../../conversation/conversation.ts";
import type { FoldEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import type { Policy } from "../policy.ts";
import type { Request } from "../request.ts";
import type { Shaper } from "../shaper.ts";
import type { View } from "../view.ts";

/**
 * Sends a summary request of about `tokens` and logs its spend. `complete` is false for a reply that was cut or refused.
 * A rejection leaves the history as it is.
 */
export type Summariser = (request: Request, tokens: number) => Promise<{ text: string; complete: boolean }>;

export class Folder {
  constructor(_conversation: Conversation, _view: View, _shaper: Shaper) {}

  room(): number {
    return 50_000;
  }

  async foldNow(_policy: Policy, _summarise?: Summariser, _upTo?: EventId): Promise<FoldEvent | undefined> {
    return undefined;
  }

  async foldIfDue(_policy: Policy, _summarise?: Summariser, _overflowed?: boolean): Promise<string | undefined> {
    return undefined;
  }
}
