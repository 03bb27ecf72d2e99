import { type Block, hasContent, isMessage, View } from "../context/index.ts";
import type { Event } from "../conversation/events.ts";
import type { EventId } from "../conversation/measures.ts";
import type { HeavyResult } from "../protocol.ts";
import { labelMessage } from "./labels.ts";

const SHOWN = 8;

type ResultTotal = Omit<HeavyResult, "label">;
type ResultTotals = Map<EventId, ResultTotal>;

/** A message that has been sent unchanged in every request from the index `since` on. */
interface CarriedBlock extends Pick<Block, "id" | "tokens" | "state"> {
  since: number;
}

/** Ranks results by their size in each request that carried them. It stays up to date as the log grows. */
export class HeaviestResults {
  readonly #events: readonly Event[];
  readonly #seen: Event[] = [];
  readonly #view = new View(this.#seen);
  /** The blocks of the last request. They are kept so that only the blocks that change are counted again. */
  readonly #current: CarriedBlock[] = [];
  /** The totals of blocks that have since been changed or removed. */
  readonly #past: ResultTotals = new Map();
  #heaviestPast: ResultTotal[] = [];
  #requests = 0;
  /** After a rewind or a mark, such as undoing a fold, `view.intact` is unreliable and all blocks start again. */
  #needsRebuild = false;

  constructor(events: readonly Event[]) {
    this.#events = events;
  }

  rank(): HeavyResult[] {
    for (const event of this.#events.slice(this.#seen.length)) {
      if (event.type === "request") this.#recordRequest();
      this.#needsRebuild ||= event.type === "rewind" || event.type === "mark";
      this.#seen.push(event);
    }
    // Only current blocks and the heaviest past ones can rank, so the rest of a long conversation is skipped.
    const totals: ResultTotals = new Map(this.#heaviestPast.map((total) => [total.id, total]));
    let threshold = this.#heaviestPast[SHOWN - 1]?.carried ?? 0;
    for (const block of this.#current) {
      const carried = (this.#past.get(block.id)?.carried ?? 0) + block.tokens * (this.#requests - block.since);
      const total = carried >= threshold && this.#computeTotal(block);
      if (!total) continue;
      totals.set(total.id, total);
      threshold = pickHeaviest(totals.values())[SHOWN - 1]?.carried ?? 0;
      for (const other of totals.values()) if (other.carried < threshold) totals.delete(other.id);
    }
    return pickHeaviest(totals.values()).flatMap((total) => {
      const event = this.#events[total.id];
      return event && isMessage(event) ? { ...total, label: labelMessage(event) } : [];
    });
  }

  #recordRequest(): void {
    const { blocks, intact } = this.#view;
    const ended = this.#current
      .splice(this.#needsRebuild ? 0 : intact)
      .flatMap((block) => this.#computeTotal(block) ?? []);
    for (const total of ended) this.#past.set(total.id, total);
    this.#heaviestPast = pickHeaviest(
      new Map([...this.#heaviestPast, ...ended].map((total) => [total.id, total])).values(),
    );
    for (const { id, tokens, state } of blocks.slice(this.#current.length)) {
      this.#current.push({ id, tokens, state, since: this.#requests });
    }
    this.#requests += 1;
    this.#needsRebuild = false;
  }

  /** Adds up a result's tokens over all requests that carried it so far. Returns undefined for any other message. */
  #computeTotal({ id, tokens, state, since }: CarriedBlock): ResultTotal | undefined {
    const event = this.#seen[id];
    if (!event || !isMessage(event) || !hasContent(event)) return undefined;
    const { carried = 0, requests = 0, isCut = false } = this.#past.get(id) ?? {};
    const times = this.#requests - since;
    return {
      id,
      carried: carried + tokens * times,
      requests: requests + times,
      isCut: isCut || state === "trimmed" || state === "folded",
    };
  }
}

function pickHeaviest(totals: Iterable<ResultTotal>): ResultTotal[] {
  return [...totals].sort((a, b) => b.carried - a.carried || a.id - b.id).slice(0, SHOWN);
}
