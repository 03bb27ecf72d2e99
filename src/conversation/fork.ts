// A fork is a new conversation that starts with a copy of another's first events. Its requests therefore start with
// the same bytes, and the provider's cache serves both.
import * as l10n from "@vscode/l10n";
import type { Conversation } from "./conversation.ts";
import { type Event, FORMAT_VERSION, type Header, type RewindEvent } from "./events.ts";
import type { EventId } from "./measures.ts";
import type { Store } from "./store.ts";

/**
 * Forking at a user's message copies everything before it, so that the user can reword it. Forking at a reply or a
 * result copies up to the end of that turn. Forking at a rewind recovers the messages that the rewind took back.
 */
export function forkConversation(
  store: Store,
  { header, events }: { header: Header; events: readonly Event[] },
  at: EventId,
): Conversation {
  const count = findForkPoint(events, at);
  const fork = { of: header.fork?.of ?? header.id, events: count };
  const copies = events
    .slice(0, count)
    .map((event) => (event.type === "format" ? { ...event, version: FORMAT_VERSION } : event));
  const conversation = store.createWith({ project: header.project, worktree: header.worktree, fork }, copies);
  const last = copies.findLast(({ type }) => ["user", "request", "reply", "result", "stop"].includes(type));
  const text = l10n.t("This is a fork. The original is in the history, and the files are as they are now.");
  // Without a stop, the copied run would count as one that a crash cut off.
  const isMidRun = last !== undefined && last.type !== "stop";
  conversation.append(isMidRun ? { type: "stop", reason: "stopped", text } : { type: "notice", kind: "info", text });
  return conversation;
}

/** Finds the abandoned branches: the rewinds that led to the current branch and discarded at least one message. */
export function findLeftBranches(events: readonly Event[]): RewindEvent[] {
  const rewinds: RewindEvent[] = [];
  let end = Infinity;
  for (const event of events.toReversed()) {
    if (event.type !== "rewind" || event.id >= end) continue;
    end = event.to;
    if (events.slice(end, event.id).some(({ type }) => type === "user" || type === "reply")) rewinds.unshift(event);
  }
  return rewinds;
}

function findForkPoint(events: readonly Event[], at: EventId): number {
  const type = events[at]?.type;
  if (type === undefined) throw new Error(l10n.t("That is not a message of this conversation."));
  if (type === "rewind") return at;
  if (type === "user" || type === "attachment") {
    return events.slice(0, at).findLastIndex((event) => event.type !== "attachment") + 1;
  }
  const next = events.find(
    (event) => event.id > at && ["request", "user", "attachment", "rewind"].includes(event.type),
  );
  return next?.id ?? events.length;
}
