// What the user can do with the earlier parts of a chat: fork it, go back, withdraw a message and review changes.
import { listCurrentBranch } from "../conversation/conversation.ts";
import { forkConversation } from "../conversation/fork.ts";
import type { EventId } from "../conversation/measures.ts";
import { listAttachments, listAttachedImages } from "./panel/attachments.ts";
import type { Review } from "../changes/review.ts";
import type { Chat } from "./chat.ts";

/** Switches to a fork made at an event. A user's message there is left out of the fork, and its text returned. */
export async function forkChat(chat: Chat, at: EventId): Promise<string | undefined> {
  const { conversation, services } = chat;
  if (!conversation) return undefined;
  await chat.begin(forkConversation(services.store, conversation, at));
  const event = conversation.events[at];
  return event?.type === "user" ? (event.typed ?? event.text) : undefined;
}

/** Asks what to restore. A message that is taken back gets its images attached again, and its text is returned. */
export async function restoreChat(chat: Chat, to: EventId): Promise<string | undefined> {
  const { session } = chat;
  if (!session) return undefined;
  const { events } = session.conversation;
  const earlier = listCurrentBranch(events).filter(({ id }) => id < to);
  await chat.services.restore(session, to);
  const staying = new Set(listCurrentBranch(events));
  const message = events[to];
  if (message?.type !== "user" || staying.has(message)) return undefined;
  chat.draft.setAttachments([
    ...listAttachedImages(earlier.filter((event) => !staying.has(event))),
    ...chat.draft.attachments,
  ]);
  return message.typed ?? message.text;
}

/** Takes back a queued message, and what was attached to it. False where it is already sent. */
export function withdrawMessage(chat: Chat, text: string): boolean {
  const input = chat.conversations.get(chat.currentId ?? "")?.session.withdraw(text);
  if (!input) return false;
  chat.draft.setAttachments([...listAttachments(input), ...chat.draft.attachments]);
  return true;
}

export function findReview(chat: Chat, id: string): Review | undefined {
  const reviews = [...chat.approvals.pending.values()].map(({ review }) => review);
  return [...reviews, chat.afterRun?.review].find((review) => review?.id === id);
}

/** Opens what the run that holds the event changed, to keep or undo where that is possible. */
export async function showChanges(chat: Chat, within: EventId): Promise<void> {
  const { session, conversation, services } = chat;
  const review = session && (await chat.afterRun?.begin(session, within));
  if (review) await services.reviews.show(review);
  else if (conversation) await services.showRunChanges(conversation, within);
}
