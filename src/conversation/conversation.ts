import { randomUUID } from "node:crypto";
import { type EventDraft, type Event, type EventOf, FORMAT_VERSION, type Header } from "./events.ts";
import type { EventId } from "./measures.ts";

export interface ConversationOptions {
  /** Stores an event or throws. An event counts only once this has returned. */
  persist?: (event: Event) => void;
  now?: () => number;
}

export class Conversation {
  readonly header: Header;
  readonly now: () => number;
  readonly #events: Event[];
  readonly #persist: ConversationOptions["persist"];
  readonly #listeners = new Set<(event: Event) => void>();
  /** The log is in an older format, so `append` first adds a `format` event to mark where the current format begins. */
  #needsFormatEvent: boolean;

  constructor(header: Header, events: Event[] = [], options: ConversationOptions = {}) {
    this.header = header;
    this.now = options.now ?? Date.now;
    this.#events = events;
    this.#persist = options.persist;
    const { version } = events.findLast((event) => event.type === "format") ?? header;
    this.#needsFormatEvent = version < FORMAT_VERSION;
  }

  get events(): readonly Event[] {
    return this.#events;
  }

  /** The id that `append` will give. */
  get nextId(): EventId {
    return this.#events.length + Number(this.#needsFormatEvent);
  }

  append<D extends EventDraft>(draft: D): EventOf<D["type"]> {
    if (this.#needsFormatEvent) this.#add({ type: "format", version: FORMAT_VERSION });
    return this.#add(draft) as EventOf<D["type"]>;
  }

  /** Returns the function that ends the subscription. */
  subscribe(listener: (event: Event) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #add(draft: EventDraft): Event {
    const event = { id: this.#events.length, at: this.now(), ...draft } as Event;
    this.#persist?.(event);
    this.#events.push(event);
    this.#needsFormatEvent = false;
    for (const listener of this.#listeners) listener(event);
    return event;
  }
}

export function createHeader(project: string, parent?: string): Header {
  return { format: "tokenfold", version: FORMAT_VERSION, id: randomUUID(), createdAt: Date.now(), project, parent };
}

/** The events that no rewind has taken back. */
export function listCurrentBranch(events: readonly Event[]): Event[] {
  const branch: Event[] = [];
  let end = Infinity;
  // This walks backwards, because a later rewind can cancel an earlier one and so bring its events back.
  for (const event of events.toReversed()) {
    if (event.type === "rewind") end = event.id < end ? event.to : end;
    else if (event.id < end || survivesRewind(event)) branch.push(event);
  }
  return branch.reverse();
}

/** Pins and exclusions (`mark`), pinned files, folding choices and the title stay in force after a rewind. */
function survivesRewind(event: Event): boolean {
  return event.type === "mark" || event.type === "file" || event.type === "folding" || event.type === "title";
}
