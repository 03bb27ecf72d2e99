import { callsOf } from "../../conversation/content.ts";
import type { Event } from "../../conversation/events.ts";

const FRUITLESS_FOLDS = 3;
const REPEATS = 2;
const SAME_FAILURES = 6;

/** Notices a run that goes in circles: it folds, fetches the same things again, and folds again, or it fails alike for ever. */
export class ProgressWatch {
  readonly #events: readonly Event[];
  #applied: number;
  /** Calls since the last change to a file or word from the user. */
  readonly #seen = new Set<string>();
  /** Since the last call that was new. */
  readonly #repeats = new Map<string, number>();
  #folds = 0;
  /** What the latest results said, if all failed alike, and in how many replies. */
  #failing?: { text: string; replies: number };
  #isNewReply = false;

  /** Watches from the present end of the log. */
  constructor(events: readonly Event[]) {
    this.#events = events;
    this.#applied = events.length;
  }

  /** What the run keeps doing, if it is stuck. */
  circle(): "refetching" | "failing" | undefined {
    for (const event of this.#events.slice(this.#applied)) this.#apply(event);
    this.#applied = this.#events.length;
    if ((this.#failing?.replies ?? 0) >= SAME_FAILURES) return "failing";
    const isRepeating = [...this.#repeats.values()].some((count) => count >= REPEATS);
    return this.#folds >= FRUITLESS_FOLDS && isRepeating ? "refetching" : undefined;
  }

  #apply(event: Event): void {
    this.#followFailures(event);
    if (event.type === "fold") this.#folds += 1;
    else if (event.type === "reply") for (const call of callsOf(event.parts)) this.#see(call.name + call.arguments);
    else if (event.type === "user" || (event.type === "result" && event.changes?.length)) {
      this.#seen.clear();
      this.#advance();
    }
  }

  /** A command that fails alike is left out: it may be waiting for something. */
  #followFailures(event: Event): void {
    if (event.type === "reply") this.#isNewReply = true;
    if (event.type === "user") this.#failing = undefined;
    if (event.type !== "result") return;
    const before = this.#failing?.text === event.text ? this.#failing.replies : 0;
    const hasFailed = event.failure !== undefined && event.source.kind !== "command";
    this.#failing = hasFailed ? { text: event.text, replies: before + Number(this.#isNewReply) } : undefined;
    this.#isNewReply = false;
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
