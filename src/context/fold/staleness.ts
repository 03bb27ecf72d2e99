import type { EventId } from "../../conversation/measures.ts";
import { hasContent } from "../block.ts";
import type { Entry, Unit } from "../history.ts";
import type { View } from "../view.ts";
import { K } from "./k.ts";
import { filesMentionedBy, type Subject, subjectOf } from "./subject.ts";

/** `spent` is for an edit whose new text is still in use: only the text that it replaced is dead. */
export type Staleness = "stale" | "spent";

/** Which messages the work has probably moved on from. */
export function staleEntries(view: View): Map<Entry, Staleness> {
  const { units, byId } = view.layout;
  const stale = new Map<Entry, Staleness>();
  const use = new FileUse(units);
  const pointedTo = new Set<EventId>();
  for (const unit of units.toReversed()) {
    for (const entry of unit.entries.toReversed()) {
      const { event } = entry;
      const subject = subjectOf(entry);
      const age = view.history.turns - unit.turn - 1;
      const tokens = byId.get(event.id)?.tokens ?? 0;
      const isKept = entry.pinned || entry.restored || pointedTo.has(event.id) || event.id <= view.history.sharedUntil;
      if (!isKept && isStale(entry, subject, { age, tokens, use })) stale.set(entry, "stale");
      else if (!isKept && subject.kind === "written" && age >= 1) stale.set(entry, "spent");
      else if (hasContent(event) && !entry.stub) for (const id of event.trim?.basis ?? []) pointedTo.add(id);
    }
  }
  return stale;
}

function isStale(entry: Entry, { kind, files }: Subject, facts: { age: number; tokens: number; use: FileUse }): boolean {
  const { age, tokens, use } = facts;
  if (entry === use.openFailure) return use.idle(entry.unit, []) > K.failAge;
  if (kind === "output" || kind === "search") return age >= K.age && use.idle(entry.unit, []) >= K.searchAge;
  if (kind === "answer" || entry.event.type === "attachment") return use.asks(entry.unit) > K.asks;
  if (kind === "prose") return age >= K.proseAge;
  let lease = K.lease * Math.max(1, (K.leaseSize / tokens) ** K.beta);
  const named = files.some((file) => use.named.has(file));
  const edited = files.some((file) => use.edited.has(file));
  if (kind === "diff") lease *= K.diffLease;
  lease *= Math.max(named ? K.named : 1, edited ? (kind === "written" ? K.written : K.edited) : 1, entry.refetched ? K.refetch : 1);
  return use.idle(entry.unit, files) > lease;
}

/** When each file was last worked on. */
class FileUse {
  readonly edited = new Set<string>();
  readonly named = new Set<string>();
  openFailure?: Entry;
  readonly #lastUse = new Map<string, number>();
  readonly #times = new Map<Unit, number>();
  #now = 0;
  #users: number[] = [];

  constructor(units: readonly Unit[]) {
    for (const unit of units) {
      const [head, ...results] = unit.entries;
      if (head?.event.type === "reply") {
        // While the agent only reads, it is gathering files for one purpose, so time passes slowly.
        const onlyReads = results.length > 0 && results.every((result) => subjectOf(result).kind === "file");
        this.#now += onlyReads ? K.readAge : 1;
        const written = subjectOf(head).files;
        for (const file of [...filesMentionedBy(head.event), ...written]) this.#lastUse.set(file, this.#now);
        for (const file of written) this.edited.add(file);
        for (const result of results) {
          const { verdict } = subjectOf(result);
          if (verdict) this.openFailure = verdict === "failed" ? result : undefined;
        }
      } else if (head?.event.type === "user") {
        this.#users.push(head.event.id);
        for (const file of filesMentionedBy(head.event)) this.named.add(file), this.#lastUse.set(file, this.#now);
      }
      this.#times.set(unit, this.#now);
    }
  }

  asks(unit: Unit): number {
    return this.#users.filter((id) => id > (unit.entries[0]?.event.id ?? 0)).length;
  }

  idle(unit: Unit, files: string[]): number {
    return this.#now - Math.max(this.#times.get(unit) ?? 0, ...files.map((file) => this.#lastUse.get(file) ?? 0));
  }
}
