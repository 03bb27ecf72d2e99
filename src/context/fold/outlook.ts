import type { Source } from "../../conversation/content.ts";
import { OUTLOOK } from "../tuning.ts";
import type { View } from "../view/view.ts";
import { isContent } from "./passages.ts";
import { subjectOf } from "./subject.ts";

/** The turns over which a model's habit of batching its calls is measured. */
const RECENT_TURNS = 6;

/** How many requests are still to come after the next. */
export interface Outlook {
  likely: number;
  /** In nineteen runs of twenty. */
  least: number;
}

/** Goes by what the last turn did. A model that batches its calls needs fewer requests for the same work. */
export function outlookOf({ history, layout }: View): Outlook {
  const turns = layout.units.filter(({ entries }) => entries[0]?.event.type === "reply").slice(-RECENT_TURNS);
  const results = turns.flatMap(({ entries }) => entries.filter(isContent));
  const calls = results.reduce((sum, { event }) => sum + callsIn(event.source), 0);
  const pace = Math.max(1, calls / Math.max(1, turns.length) / OUTLOOK.callsPerTurn);
  const last = turns.at(-1)?.entries ?? [];
  const kinds = last.filter(isContent).map(({ event }) => subjectOf(event).kind);
  const isAsked = (history.latestUser ?? -1) > (last[0]?.event.id ?? -1);
  const hasRun = kinds.length === 0 || kinds.includes("output") || kinds.includes("diff");
  const { likely, least } =
    OUTLOOK.after[isAsked ? "ask" : hasRun ? "command" : kinds.includes("edit") ? "edit" : "read"];
  return { likely: likely / pace, least: isAsked ? least : least / pace };
}

/** One call may do the work of several. */
function callsIn(source: Source): number {
  return Math.max(
    1,
    source.kind === "excerpts" ? source.parts.length : source.kind === "edit" ? source.paths.length : 1,
  );
}
