import { callsOf } from "../conversation/content.ts";
import type { Event } from "../conversation/events.ts";

const FRUITLESS_FOLDS = 3;
const REPEATS = 2;

/** Notices a run that goes in circles: it folds, fetches the same things again, and folds again. */
export class ProgressWatch {
  readonly #events: readonly Event[];
  #applied: number;
  /** Calls since the last change to a file or word from the user. */
  readonly #seen = new Set<string>();
  /** Since the last call that was new. */
  readonly #repeats = new Map<string, number>();
  #folds = 0;

  /** Watches from the present end of the log. */
  constructor(events: readonly Event[]) {
    this.#events = events;
    this.#applied = events.length;
  }

  isStuck(): boolean {
    for (const event of this.#events.slice(this.#applied)) this.#apply(event);
    this.#applied = this.#events.length;
    return this.#folds >= FRUITLESS_FOLDS && [...this.#repeats.values()].some((count) => count >= REPEATS);
  }

  #apply(event: Event): void {
    if (event.type === "fold") this.#folds += 1;
    else if (event.type === "reply") for (const call of callsOf(event.parts)) this.#see(call.name + call.arguments);
    else if (event.type === "user" || (event.type === "result" && event.changes?.length)) {
      this.#seen.clear();
      this.#advance();
    }
  }

  #see(call: string): void {
    if (this.#seen.has(call)) this.#repeats.set(call, (this.#repeats.get(call) ?? 0) + 1);
    else this.#advance();
    this.#seen.add(call);
  }

  #advance(): void {
    this.#repeats.clear();
    this.#folds = 0;
  }
}
