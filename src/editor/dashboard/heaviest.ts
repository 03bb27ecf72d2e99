import { hasContent } from "../../context/block.ts";
import { isMessage } from "../../context/history.ts";
import { View } from "../../context/view.ts";
import type { Event } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import type { HeavyResult } from "../../protocol.ts";
import { labelOf } from "./labels.ts";

const SHOWN = 8;

/** Ranks results by their size in each request that carried them. It follows the log. */
export class Heaviest {
  readonly #events: readonly Event[];
  readonly #seen: Event[] = [];
  readonly #view = new View(this.#seen);
  readonly #loads = new Map<EventId, Omit<HeavyResult, "label">>();

  constructor(events: readonly Event[]) {
    this.#events = events;
  }

  ranking(): HeavyResult[] {
    for (const event of this.#events.slice(this.#seen.length)) {
      if (event.type === "request") this.#weighRequest();
      this.#seen.push(event);
    }
    const heaviest = [...this.#loads.values()].sort((a, b) => b.carried - a.carried).slice(0, SHOWN);
    return heaviest.flatMap((load) => {
      const event = this.#events[load.id];
      return event && isMessage(event) ? { ...load, label: labelOf(event) } : [];
    });
  }

  #weighRequest(): void {
    for (const { id, tokens, state } of this.#view.blocks) {
      const event = this.#seen[id];
      if (!event || !isMessage(event) || !hasContent(event)) continue;
      const load = this.#loads.get(id) ?? { id, carried: 0, requests: 0, isCut: false };
      if (load.requests === 0) this.#loads.set(id, load);
      load.carried += tokens;
      load.requests += 1;
      load.isCut ||= state === "trimmed" || state === "folded";
    }
  }
}
