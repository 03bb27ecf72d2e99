import { type Block, hasContent, isMessage, View } from "../context/index.ts";
import type { Event } from "../conversation/events.ts";
import type { EventId } from "../conversation/measures.ts";
import type { HeavyResult } from "../protocol.ts";
import { labelMessage } from "./labels.ts";

const SHOWN = 8;

type Load = Omit<HeavyResult, "label">;
type Loads = Map<EventId, Load>;

/** A block that every request has carried unchanged, after the first `since` of them. */
interface CarriedBlock extends Pick<Block, "id" | "tokens" | "state"> {
  since: number;
}

/** Ranks results by their size in each request that carried them. It stays up to date as the log grows. */
export class HeaviestResults {
  readonly #events: readonly Event[];
  readonly #seen: Event[] = [];
  readonly #view = new View(this.#seen);
  /** There is one for each block of the last request, so that only the blocks which change need new work. */
  readonly #stays: CarriedBlock[] = [];
  readonly #ended: Loads = new Map();
  #heaviestEnded: Load[] = [];
  #requests = 0;
  /** After a rewind or an undone fold, the view no longer compares itself with the last request. */
  #isRedrawn = false;

  constructor(events: readonly Event[]) {
    this.#events = events;
  }

  rank(): HeavyResult[] {
    for (const event of this.#events.slice(this.#seen.length)) {
      if (event.type === "request") this.#weighRequest();
      this.#isRedrawn ||= event.type === "rewind" || event.type === "mark";
      this.#seen.push(event);
    }
    // Only these can be among the heaviest, so the rest of a long conversation is not looked at.
    const loads: Loads = new Map(this.#heaviestEnded.map((load) => [load.id, load]));
    let least = this.#heaviestEnded[SHOWN - 1]?.carried ?? 0;
    for (const stay of this.#stays) {
      const carried = (this.#ended.get(stay.id)?.carried ?? 0) + stay.tokens * (this.#requests - stay.since);
      const load = carried >= least && this.#weigh(stay);
      if (!load) continue;
      loads.set(load.id, load);
      least = rank(loads.values())[SHOWN - 1]?.carried ?? 0;
      for (const other of loads.values()) if (other.carried < least) loads.delete(other.id);
    }
    return rank(loads.values()).flatMap((load) => {
      const event = this.#events[load.id];
      return event && isMessage(event) ? { ...load, label: labelMessage(event) } : [];
    });
  }

  #weighRequest(): void {
    const { blocks, intact } = this.#view;
    const ended = this.#stays.splice(this.#isRedrawn ? 0 : intact).flatMap((stay) => this.#weigh(stay) ?? []);
    for (const load of ended) this.#ended.set(load.id, load);
    this.#heaviestEnded = rank(new Map([...this.#heaviestEnded, ...ended].map((load) => [load.id, load])).values());
    for (const { id, tokens, state } of blocks.slice(this.#stays.length)) {
      this.#stays.push({ id, tokens, state, since: this.#requests });
    }
    this.#requests += 1;
    this.#isRedrawn = false;
  }

  /** Adds up a result's tokens over all requests that carried it so far. Returns undefined for any other message. */
  #weigh({ id, tokens, state, since }: CarriedBlock): Load | undefined {
    const event = this.#seen[id];
    if (!event || !isMessage(event) || !hasContent(event)) return undefined;
    const { carried = 0, requests = 0, isCut = false } = this.#ended.get(id) ?? {};
    const times = this.#requests - since;
    return {
      id,
      carried: carried + tokens * times,
      requests: requests + times,
      isCut: isCut || state === "trimmed" || state === "folded",
    };
  }
}

function rank(loads: Iterable<Load>): Load[] {
  return [...loads].sort((a, b) => b.carried - a.carried || a.id - b.id).slice(0, SHOWN);
}
