import { STALE } from "../../tuning.ts";
import type { Rule } from "./rule.ts";

/** Output, a search or an outline has led to the next step, and is seldom needed after that. An open failure is. */
export const usedOutput: Rule = ({ entry, kind }, work, { idleTurns }) => {
  if (kind !== "output" && kind !== "search" && kind !== "outline") return 0;
  const moment = work.momentOf(entry);
  const use = kind === "search" && !work.hasChangedSince(moment) ? "searchBeforeChange" : kind;
  return (work.now.time - moment.time) / (entry === work.openFailure ? idleTurns : STALE.usedTurns[use]);
};
