import type { Span } from "../../agent/checkpoints/spans.ts";
import type { EventId } from "../../conversation/measures.ts";
import type { Change } from "./changes.ts";
import { reversed } from "./replay.ts";

type Standing = ReadonlySet<Change>;

/** The spans that bear on going back to `point`: the later ones, and those that a later restore reached back to. */
export function spansBearingOn(spans: readonly Span[], point: EventId): Span[] {
  let earliest = point;
  for (const { id, restore } of spans.toReversed()) {
    if (restore && id >= earliest) earliest = Math.min(earliest, restore.to);
  }
  return spans.filter(({ id }) => id >= earliest);
}

/**
 * The moves that bring one file's changes to where they stood at `point`. A restore is no change of its own here: it
 * says which changes stand. So what was taken back once is not taken back again, over the user's newer lines.
 */
export function movesTo(point: EventId, history: readonly Change[]): Change[] {
  const states: { since: EventId; standing: Standing }[] = [];
  const at = (id: EventId): Standing => states.findLast(({ since }) => since < id)?.standing ?? new Set();
  const work = history.filter(({ span }) => !span.restore);

  for (const change of history) {
    const { id, restore } = change.span;
    const now = at(Infinity);
    const undone = history.find(({ span }) => span.restore && span.restore.id === restore?.undoes)?.span.id;
    const stands = (each: Change): boolean => {
      if (!restore) return each === change || now.has(each);
      if (undone !== undefined) {
        return (at(undone).has(each) === at(undone + 1).has(each) ? now : at(undone)).has(each);
      }
      // It undoes a restore from before this history.
      if (restore.undoes !== undefined) return now.has(each);
      const isLeft = !each.span.certain && restore.partly.includes(each.absolutePath);
      return (isLeft ? now : at(restore.to)).has(each);
    };
    states.push({ since: id, standing: new Set(work.filter(stands)) });
  }

  const [now, then] = [at(Infinity), at(point)];
  const toTakeBack = work.filter((change) => now.has(change) && !then.has(change));
  const toBringBack = work.filter((change) => then.has(change) && !now.has(change));
  return [...reversed(toTakeBack), ...toBringBack];
}
