import { expendableUnits, floorOf, limitOf, oldestUntil, sizeOf, type View } from "../../context/index.ts";
import type { Draft, FoldEvent } from "../../conversation/events.ts";

/** The line that stands for the dropped turns. */
const MARKER = { text: "", tokens: 20 };

/** What preset `off` does with a full window: it drops the oldest turns, until half of the room for turns is free. */
export function slideOf(view: View): Draft<FoldEvent> {
  const before = view.measure().tokens;
  const after = (floorOf(view) + limitOf(view)) / 2;
  const units = oldestUntil(before - after, expendableUnits(view), ({ entries }) =>
    sizeOf(
      entries.filter(({ pinned }) => !pinned),
      view,
    ),
  );
  const removed = units.flatMap(({ entries: [head] }) => head?.event.id ?? []);
  return { type: "fold", reason: "window", depth: "window", stubs: [], removed, summary: MARKER, before, after };
}
