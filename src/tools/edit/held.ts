import { ToolError } from "../../agent/calls/tool.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { Edit } from "./edit.ts";

/** The good edits of a call that failed. Writing them again would cost far more than the mistake. */
export class HeldEdits {
  /** Undefined stands for an edit that failed. */
  readonly #held = new WeakMap<Conversation, (Edit | undefined)[]>();

  hold(conversation: Conversation, edits: (Edit | undefined)[]): void {
    this.#held.set(conversation, edits);
  }

  drop(conversation: Conversation): void {
    this.#held.delete(conversation);
  }

  /** The held edits, with the mended ones in the places of those that failed. */
  with(conversation: Conversation, mended: Edit[]): Edit[] {
    const held = this.#held.get(conversation);
    if (!held) throw new ToolError("No edits are held. Send them all again, without retry.", "bad-arguments");
    const waiting = [...mended];
    return [...held.flatMap((edit) => edit ?? waiting.shift() ?? []), ...waiting];
  }
}
