import type { Entry, Unit } from "../view/history.ts";
import { filesMentionedBy, subjectOf } from "./subject.ts";

/** A turn that only reads is gathering files for one purpose, so it ages the others little. */
const READING_TURN = 0.25;

/** What the work in a request has been about, and how lately. */
export class Activity {
  readonly edited = new Set<string>();
  readonly namedByUser = new Set<string>();
  /** The last check that ran, if it failed. */
  openFailure?: Entry;
  readonly #lastUse = new Map<string, number>();
  readonly #moments = new Map<Unit, { time: number; asks: number }>();
  #time = 0;
  #asks = 0;

  constructor(units: readonly Unit[]) {
    for (const unit of units) {
      this.#follow(unit);
      this.#moments.set(unit, { time: this.#time, asks: this.#asks });
    }
  }

  /** Turns since the unit, or since any of `files` last came up. */
  idle(unit: Unit, files: string[] = []): number {
    const uses = files.map((file) => this.#lastUse.get(file) ?? 0);
    return this.#time - uses.reduce((a, b) => Math.max(a, b), this.#moments.get(unit)?.time ?? 0);
  }

  /** User messages since the unit. */
  asksSince(unit: Unit): number {
    return this.#asks - (this.#moments.get(unit)?.asks ?? 0);
  }

  #follow({ entries: [head, ...results] }: Unit): void {
    if (head?.event.type === "user") {
      this.#asks += 1;
      this.#use(filesMentionedBy(head.event), this.namedByUser);
    } else if (head?.event.type === "reply") {
      const onlyReads = results.length > 0 && results.every((result) => subjectOf(result).kind === "file");
      this.#time += onlyReads ? READING_TURN : 1;
      this.#use(filesMentionedBy(head.event));
      this.#use(subjectOf(head).files, this.edited);
      for (const result of results) {
        const { verdict } = subjectOf(result);
        if (verdict) this.openFailure = verdict === "failed" ? result : undefined;
      }
    }
  }

  #use(files: Iterable<string>, group?: Set<string>): void {
    for (const file of files) {
      this.#lastUse.set(file, this.#time);
      group?.add(file);
    }
  }
}
