import * as l10n from "@vscode/l10n";
import type { History } from "../context/history.ts";
import type { MessageEvent } from "../conversation/events.ts";
import type { EventId } from "../conversation/measures.ts";

/** Where a rewind goes to replace a user's message. Its mentions and images stay. */
export function pointToResend(history: History, id: EventId): EventId {
  if (headOf(history, id).type !== "user") throw new Error(l10n.t("Only your own messages can be edited."));
  return id;
}

/** Where a rewind goes to ask again for a reply, or for the answer to a user's message. */
export function pointToRetry(history: History, id: EventId): EventId {
  const head = headOf(history, id);
  return head.type === "reply" ? head.request : head.id + 1;
}

/** Where a rewind goes to take back a whole turn: a reply with its results, or a message with what was attached. */
export function pointBefore(history: History, id: EventId): EventId {
  const head = headOf(history, id);
  if (head.type === "reply") return head.request;
  const earlier = [...history.entries.values()].map(({ event }) => event).filter((event) => event.id < head.id);
  return earlier[earlier.findLastIndex((event) => event.type !== "attachment") + 1]?.id ?? head.id;
}

function headOf(history: History, id: EventId): MessageEvent {
  const head = history.entries.get(id)?.unit.entries[0];
  if (!head) throw new Error(l10n.t("That is not a message of this conversation."));
  return head.event;
}
