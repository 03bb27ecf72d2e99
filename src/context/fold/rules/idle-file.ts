import { STALE } from "../../tuning.ts";
import type { Rule } from "./rule.ts";

/** The text of a file that nobody has spoken of for a while. The files that get the later edits may wait longer. */
export const idleFile: Rule = ({ entry, kind, files, isChecklist }, work, { idleTurns }) => {
  if (kind !== "file" && kind !== "diff" && kind !== "written" && kind !== "document") return 0;
  const { longer } = STALE;
  const isIntended =
    kind === "written" || entry.refetched || isChecklist || work.isNamedByUser(files) || work.isProposed(files);
  const byUse = isIntended ? longer.intended : work.lastEdit(files) ? longer.edited : 1;
  const bySize = Math.max(1, Math.sqrt(STALE.smallTokens / entry.event.tokens));
  const patience = idleTurns * byUse * (kind === "diff" ? longer.diff : kind === "written" ? 1 : bySize);
  return (work.now.time - work.lastUse(entry, files).time) / patience;
};
