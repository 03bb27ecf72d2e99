import { STALE } from "../../tuning.ts";
import type { Rule } from "./rule.ts";

/** A definition that the work has passed by, in a file where it has found its place. */
export const untouchedPart: Rule = ({ entry, files, section }, work) => {
  const edit = section?.name !== undefined && work.lastEdit(files);
  const came = work.momentOf(entry);
  if (!edit || edit.time <= came.time || work.lastTouch(section)) return 0;
  return (work.now.time - edit.time) / STALE.untouchedTurns;
};
