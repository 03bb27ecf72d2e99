import { ToolError } from "../../agent/calls/tool.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { EventId } from "../../conversation/measures.ts";
import type { Edit } from "./edit.ts";

/** Undefined stands for an edit that failed. */
type Slots = (Edit | undefined)[];

/** The good edits of a call that failed. Writing them again would cost far more than the mistake. */
export class HeldEdits {
  readonly #held = new WeakMap<Conversation, { edits: Slots; since: EventId }>();

  hold(conversation: Conversation, edits: Slots): void {
    this.#held.set(conversation, { edits, since: conversation.nextId });
  }

  /** Ends the hold, and gives the edits that it held and `sent` lacks. */
  release(conversation: Conversation, sent: Edit[]): Edit[] {
    const held = this.#current(conversation) ?? [];
    this.#held.delete(conversation);
    const isSent = (edit: Edit): boolean =>
      sent.some(({ path, new_string }) => path === edit.path && new_string === edit.new_string);
    return held.flatMap((edit) => (edit && !isSent(edit) ? edit : []));
  }

  /** The held edits, with the mended ones in the places of those that failed. */
  with(conversation: Conversation, mended: Edit[]): Edit[] {
    const held = this.#current(conversation);
    if (!held) throw new ToolError("No edits are held. Send them all again, without retry.", "bad-arguments");
    const waiting = [...mended];
    return [...held.flatMap((edit) => edit ?? waiting.shift() ?? []), ...waiting];
  }

  /** What was written before the user's last word, or in a turn that they took back, may no longer be wanted. */
  #current(conversation: Conversation): Slots | undefined {
    const held = this.#held.get(conversation);
    const later = held ? conversation.events.slice(held.since) : [];
    return later.some(({ type }) => type === "user" || type === "rewind") ? undefined : held?.edits;
  }
}
