import { mayHaveChangedFiles } from "../../agent/checkpoints/snapshots.ts";
import { callsOf, type ToolCall } from "../../conversation/content.ts";
import { currentBranch } from "../../conversation/conversation.ts";
import type { Event, ReplyEvent, ResultEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";

/** Which events of a log get a row, and what a row must know of the events around it. It follows the log. */
export class Outline {
  rows: Event[] = [];
  readonly undoneFolds = new Set<EventId>();
  /** The stops of runs that changed files. */
  readonly stopsWithChanges = new Set<EventId>();
  readonly #events: readonly Event[];
  readonly #callers = new Map<EventId, ReplyEvent>();
  #applied = 0;
  #lastReply?: ReplyEvent;
  #model?: string;
  /** `worked`: a tool has run since the snapshot. What changes at other times is not the agent's doing. */
  #run: { snapshot?: string; worked?: boolean; changed: boolean } = { changed: false };

  constructor(events: readonly Event[]) {
    this.#events = events;
  }

  /** Takes in the new events. Returns whether a rewind among them took rows away. */
  catchUp(): boolean {
    const fresh = this.#events.slice(this.#applied);
    const rewound = fresh.some((event) => event.type === "rewind");
    this.#applied = this.#events.length;
    if (rewound) {
      this.rows = [];
      this.#model = undefined;
      this.#run = { changed: false };
    }
    for (const event of rewound ? currentBranch(this.#events) : fresh) {
      if (this.#hasRow(event)) this.rows.push(event);
      this.#note(event);
    }
    return rewound;
  }

  callOf({ id, callId }: ResultEvent): { reply?: ReplyEvent; call?: ToolCall } {
    const reply = this.#callers.get(id);
    return { reply, call: callsOf(reply?.parts ?? []).find((call) => call.id === callId) };
  }

  /** The event's row, else the next one, else the last. */
  indexOf(id: EventId): number {
    const index = this.rows.findIndex((event) => event.id >= id);
    return index < 0 ? this.rows.length - 1 : index;
  }

  #hasRow(event: Event): boolean {
    switch (event.type) {
      case "reply":
        // One that only calls tools is shown by its results.
        return (
          callsOf(event.parts).length === 0 || event.parts.some((part) => part.type !== "call" && /\S/.test(part.text))
        );
      case "setup":
        return this.#model !== undefined && this.#model !== event.model.id;
      default:
        return ["user", "note", "attachment", "file", "result", "fold", "folding", "notice", "stop"].includes(
          event.type,
        );
    }
  }

  #note(event: Event): void {
    if (event.type === "reply") this.#lastReply = event;
    else if (event.type === "setup") this.#model = event.model.id;
    else if (event.type === "mark" && this.#events[event.target]?.type === "fold") this.undoneFolds.add(event.target);
    else if (event.type === "result") {
      if (this.#lastReply) this.#callers.set(event.id, this.#lastReply);
      if (event.changes?.length) this.#run.changed = true;
      this.#run.worked ||= mayHaveChangedFiles(event);
    } else if (event.type === "checkpoint") {
      const { snapshot = event.snapshot, worked = false, changed } = this.#run;
      this.#run = { snapshot: event.snapshot, changed: changed || (worked && snapshot !== event.snapshot) };
    } else if (event.type === "stop") {
      if (this.#run.changed) this.stopsWithChanges.add(event.id);
      this.#run = { changed: false };
    }
  }
}
