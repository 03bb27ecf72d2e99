import type { Content, Source } from "../../conversation/content.ts";
import { OUTLOOK } from "../tuning.ts";
import type { Unit } from "../view/history.ts";
import type { View } from "../view/view.ts";
import { isContent } from "./passages.ts";
import { headOf } from "./space.ts";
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
  const turns = layout.units.filter(({ entries }) => entries[0]?.event.type === "reply");
  const recent = turns.slice(-RECENT_TURNS);
  const calls = resultsOf(recent).reduce((sum, { source }) => sum + callsIn(source), 0);
  const pace = Math.max(1, calls / Math.max(1, recent.length) / OUTLOOK.callsPerTurn);
  const isAsked = (history.latestUser ?? -1) > headOf(turns.at(-1));
  const { likely, least } = OUTLOOK.after[isAsked ? "ask" : lastDeed(turns)];
  return { likely: likely / pace, least: isAsked ? least : least / pace };
}

function lastDeed(turns: Unit[]): "read" | "edit" | "command" {
  const kindsIn = (some: Unit[]): string[] => resultsOf(some).map((result) => subjectOf(result).kind);
  const last = kindsIn(turns.slice(-1));
  if (last.length === 0 || last.includes("output") || last.includes("diff")) return "command";
  if (last.includes("edit")) return "edit";
  const isQuestion =
    turns.length > OUTLOOK.questionTurns && !kindsIn(turns.slice(-OUTLOOK.questionTurns)).includes("edit");
  return isQuestion ? "command" : "read";
}

function resultsOf(turns: Unit[]): Content[] {
  return turns.flatMap(({ entries }) => entries.filter(isContent).map(({ event }) => event));
}

/** One call may do the work of several. */
function callsIn(source: Source): number {
  return Math.max(
    1,
    source.kind === "excerpts" ? source.parts.length : source.kind === "edit" ? source.paths.length : 1,
  );
}
