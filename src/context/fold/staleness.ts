import type { Policy } from "../policy.ts";
import { STALE } from "../tuning.ts";
import type { View } from "../view/view.ts";
import { listPassages, type Passage } from "./passages.ts";
import { listFoldableUnits } from "./space.ts";
import { WorkTimeline } from "./work.ts";

/**
 * Returns how long a passage has been unused, divided by how long it may be. At 1 or more the passage is "dead" and may
 * be folded. A rule that does not apply returns 0.
 */
type StalenessRule = (passage: Passage, work: WorkTimeline, policy: Policy) => number;

/** The user has moved on, and neither they nor the model has come back to this text. */
const finishedTask: StalenessRule = ({ entry, kind, files }, work) => {
  const use = work.findLastUse(entry, files);
  const nextMessage = work.findNextUserMessage(use);
  if (!nextMessage) return 0;
  if (kind === "output" || kind === "search" || kind === "outline") return entry === work.openFailure ? 0 : 1;
  if (work.hasNewSubjectSince(use)) return 1;
  const since = work.now.time - nextMessage.time;
  // A follow-up most often goes on with the files that were changed.
  if (kind === "written" || work.findLastEdit(files)) return since / STALE.afterTask.edited;
  if (work.isProposed(files)) return 0;
  // If no edit followed the read, it was probably for a plan, and the new message may have approved that plan.
  const edit = work.findLastEdit();
  return edit && edit.time >= use.time ? (since + 1) / STALE.afterTask.read : since / STALE.afterTask.planned;
};

/**
 * Output, search hits and outlines are seldom needed after the next step. A check that still fails stays longer, and so
 * does a comparison with the old code, which the model runs again after each fix.
 */
const usedOutput: StalenessRule = ({ entry, kind }, work, { idleTurns }) => {
  if (kind !== "output" && kind !== "search" && kind !== "outline") return 0;
  const moment = work.findMoment(entry);
  const use = kind === "search" && !work.hasChangedSince(moment) ? "searchBeforeChange" : kind;
  const { source } = entry.event;
  const isStillWanted = entry === work.openFailure || (source.kind === "command" && source.compared);
  return (work.now.time - moment.time) / (isStillWanted ? idleTurns : STALE.usedTurns[use]);
};

/** What an edit replaced is no longer in the file. */
const replacedText: StalenessRule = ({ kind }) => (kind === "replaced" ? 1 : 0);

/** A file goes stale when nobody has mentioned it for a while. Files that are likely to be edited get more time. */
const idleFile: StalenessRule = ({ entry, kind, files, isChecklist }, work, { idleTurns }) => {
  if (kind !== "file" && kind !== "diff" && kind !== "written" && kind !== "document") return 0;
  const { longer } = STALE;
  const isIntended =
    kind === "written" || entry.refetched || isChecklist || work.isNamedByUser(files) || work.isProposed(files);
  const byUse = isIntended ? longer.intended : work.findLastEdit(files) ? longer.edited : 1;
  const bySize = Math.max(1, Math.sqrt(STALE.smallTokens / entry.event.tokens));
  const allowedIdleTurns = idleTurns * byUse * (kind === "diff" ? longer.diff : kind === "written" ? 1 : bySize);
  return (work.now.time - work.findLastUse(entry, files).time) / allowedIdleTurns;
};

/** A definition goes stale when its file was edited after the read, and nobody has named or quoted the definition. */
const untouchedPart: StalenessRule = ({ entry, files, section }, work) => {
  const edit = section?.name !== undefined && work.findLastEdit(files);
  const arrived = work.findMoment(entry);
  if (!edit || edit.time <= arrived.time || work.findLastTouch(section)) return 0;
  // A review needs the code around a change, so it restarts the clock.
  return (work.now.time - Math.max(edit.time, work.findLastReview(files)?.time ?? 0)) / STALE.untouchedTurns;
};

const RULES: StalenessRule[] = [finishedTask, usedOutput, replacedText, idleFile, untouchedPart];

export interface JudgedPassage extends Passage {
  /** The highest that any rule gives, unless the work keeps returning to its file. */
  staleness: number;
  /** It may be folded to save money. Any other passage is folded only to make room. */
  isDead: boolean;
  /** It is file text that the work may be about to change or copy from, so it goes last. */
  isWorking: boolean;
  /** The user or the model has named or quoted it. */
  isTouched: boolean;
}

/** Every passage that a fold may take, oldest first, with what the rules say of it. */
export function judgePassages(view: View, policy: Policy): JudgedPassage[] {
  const work = new WorkTimeline(view.layout.units);
  return listPassages(listFoldableUnits(view), view).map((passage) => {
    const { entry, kind, section } = passage;
    // What the user attached to the current request is part of that request.
    const isCurrentAttachment = entry.event.type === "attachment" && !work.findNextUserMessage(work.findMoment(entry));
    const staleness = isCurrentAttachment
      ? 0
      : Math.min(Math.max(...RULES.map((rule) => rule(passage, work, policy))), capForRevisitedFile(passage, work));
    const isRestored = entry.restored || entry.unit.entries[0]?.restored === true;
    const isText = kind === "file" || kind === "written" || kind === "document" || entry === work.openFailure;
    const isUnused = kind === "file" && !work.hasChangedSince(work.findMoment(entry));
    return {
      ...passage,
      staleness,
      isDead: staleness >= 1 && !isRestored,
      isWorking: isText && staleness < (isUnused ? STALE.working.beforeChange : STALE.working.afterChange),
      get isTouched() {
        return section !== undefined && work.findLastTouch(section) !== undefined;
      },
    };
  });
}

/**
 * A long run may return to a file after a long gap, and edit it from the text that it read before. Once that has
 * happened, the file goes stale only after an even longer gap, whatever the rules say.
 */
function capForRevisitedFile({ entry, kind, files }: Passage, work: WorkTimeline): number {
  const absence = kind === "file" || kind === "written" ? work.measureLongestAbsence(files) : 0;
  if (absence <= STALE.returns.leastAbsence) return Infinity;
  return (work.now.time - work.findLastUse(entry, files).time) / (absence * STALE.returns.multiple);
}
