import { expendableUnits, limitOf, planFold, policyFor, type View } from "../../context/index.ts";
import type { Draft, FoldEvent } from "../../conversation/events.ts";

/** The line that stands for the dropped turns. */
const MARKER = { text: "", tokens: 20 };
const OFF = { policy: policyFor("off"), now: 0, overflowed: false, canSummarise: false };

/** What preset `off` does with a full window: it drops the oldest turns, or all where the newest alone fills it. */
export function slideOf(view: View): Draft<FoldEvent> {
  const plan = planFold(view, { ...OFF, limit: limitOf(view) });
  const units = plan?.action === "slide" ? plan.units : expendableUnits(view);
  const removed = units.flatMap(({ entries: [head] }) => head?.event.id ?? []);
  return { type: "fold", reason: "window", depth: "window", stubs: [], removed, summary: MARKER, before: 0, after: 0 };
}
