import { countChangedLines } from "../../files/diff.ts";
import { LIMITS } from "../../limits.ts";
import type { FileCard, ReviewCard } from "../../protocol.ts";
import { clip } from "../../text.ts";
import { takeExcerpt } from "../panel/excerpt.ts";
import type { Review, ReviewedFile } from "../../changes/review.ts";

const CONTEXT_LINES = 2;
const COMMAND_CHARS = 120;

export function makeReviewCard({ id, isApplied, files }: Review): ReviewCard {
  return { id, isApplied, files: files.map(makeFileCard) };
}

/** A file `isUncertain` if some of its change may be the user's own. `command` is the last one that changed it. */
function makeFileCard({
  change: { path, before, after, isUncertain, during: command },
  lines,
  hunks,
  choices,
}: ReviewedFile): FileCard {
  const context = (from: number, to: number): string[] => lines.slice(Math.max(0, from), to).map((line) => ` ${line}`);
  let room: number = LIMITS.panelChars;
  return {
    path,
    isUncertain,
    during: command && clip(command, COMMAND_CHARS),
    state: before === undefined ? "new" : after === undefined ? "deleted" : "edited",
    hunks: hunks.map(({ from, to, marked: diffLines }, at) => {
      const shown = [...context(from - CONTEXT_LINES, from), ...diffLines, ...context(to, to + CONTEXT_LINES)];
      const diff = takeExcerpt(shown.map((line) => line.replace(/\n$/, "")).join("\n"), room);
      room -= diff.text.length;
      return { line: from + 1, ...countChangedLines(diffLines), diff, choice: choices[at] ?? "open" };
    }),
  };
}
