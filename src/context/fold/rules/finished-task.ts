import { STALE } from "../../tuning.ts";
import type { Rule } from "./rule.ts";

/** The user has moved on, and neither they nor the model has come back to this text. */
export const finishedTask: Rule = ({ entry, kind, files }, work) => {
  const use = work.lastUse(entry, files);
  const ask = work.nextAsk(use);
  if (!ask) return 0;
  if (kind === "output" || kind === "search" || kind === "outline") return entry === work.openFailure ? 0 : 1;
  if (work.hasNewSubjectSince(use)) return 1;
  const since = work.now.time - ask.time;
  // A follow-up most often goes on with the files that were changed.
  if (kind === "written" || work.lastEdit(files)) return since / STALE.afterTask.edited;
  if (work.isProposed(files)) return 0;
  // What was read without a change made since is for a plan, which the message may have agreed to.
  const edit = work.lastEdit();
  return edit && edit.time >= use.time ? (since + 1) / STALE.afterTask.read : since / STALE.afterTask.planned;
};
