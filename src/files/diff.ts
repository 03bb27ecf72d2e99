import { structuredPatch, type StructuredPatchHunk } from "diff";
import { formatRange } from "../context/index.ts";
import {
  clip,
  measureCommonPrefix,
  measureCommonSuffix,
  countLines,
  findLineStart,
  findLineNumber,
  skipLines,
  withLineFeeds,
} from "../text.ts";

/** Past this many changed lines, finding the shortest diff would stall the host. */
const MOST_CHANGED_LINES = 400;
const MOST_LISTED_PLACES = 12;
const DISPLAYED = { context: 3, lines: 2000, width: 1000 };

export interface TextDiff {
  /** Where the new text differs, such as "12-14". */
  places: string[];
  hunks: string;
  /** The hunks under a header with the file's name, for the panel. */
  unified: string;
}

export function diffTexts(
  name: string,
  before: string | undefined,
  after: string,
  context = DISPLAYED.context,
): TextDiff {
  const [old, now] = [withLineFeeds(before ?? ""), withLineFeeds(after)];
  const prefix = measureCommonPrefix(old, now);
  const hunks = formatHunks(findPatchHunks(old, now, prefix, context), DISPLAYED, prefix - findLineStart(old, prefix));
  const places = findPatchHunks(old, now, prefix, 1).map(({ newStart, newLines, lines }) => {
    // An unchanged line at either end of the hunk is context, and no part of the place.
    const leading = lines[0]?.startsWith(" ") ? 1 : 0;
    const trailing = lines.findLast((line) => !line.startsWith("\\"))?.startsWith(" ") ? 1 : 0;
    const start = newStart + leading;
    return formatRange({ start, end: Math.max(start, newStart + newLines - 1 - trailing) });
  });
  return { places, hunks, unified: `--- ${before === undefined ? "/dev/null" : name}\n+++ ${name}\n${hunks}\n` };
}

export function describePlaces(places: string[]): string {
  return places.length > MOST_LISTED_PLACES ? `in ${places.length} places` : `at ${places.join(", ")}`;
}

/** The lines that a change removes and adds, wherever they stand. */
export function listChangedLines(before = "", after = ""): string[] {
  return findPatchHunks(before, after, measureCommonPrefix(before, after), 0).flatMap(({ lines }) => lines);
}

/** Counts the added and removed lines of unified diffs, or of the marked lines of a hunk. */
export function countChangedLines(diffs: readonly string[]): { added: number; removed: number } {
  const lines = diffs.flatMap((diff) => diff.replace(/^--- .*\n\+\+\+ .*\n/, "").split("\n"));
  const count = (mark: string): number => lines.filter((line) => line.startsWith(mark)).length;
  return { added: count("+"), removed: count("-") };
}

/** Compares only the lines between the texts' common start and end, so that a large file costs little. */
function findPatchHunks(old: string, now: string, prefix: number, context: number): StructuredPatchHunk[] {
  let start = findLineStart(old, prefix);
  for (let line = 0; line < context && start > 0; line++) start = findLineStart(old, start - 1);
  const tail = old.length - skipLines(old, old.length - measureCommonSuffix(old, now, prefix), context + 1);
  const [from, to] = [old.slice(start, old.length - tail), now.slice(start, now.length - tail)];
  const patch = structuredPatch("", "", from, to, "", "", { context, maxEditLength: MOST_CHANGED_LINES });
  const skipped = findLineNumber(old, start) - 1;
  return (patch?.hunks ?? [buildRewriteHunk(from, to)]).map((hunk) => ({
    ...hunk,
    oldStart: hunk.oldStart + skipped,
    newStart: hunk.newStart + skipped,
  }));
}

function buildRewriteHunk(from: string, to: string): StructuredPatchHunk {
  const signed = (sign: string, text: string): string[] =>
    text.split("\n", countLines(text)).map((line) => sign + line);
  const [removed, added] = [signed("-", from), signed("+", to)];
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines: removed.concat(added) };
}

/** `focus` is the column that stays visible when a long line is clipped. */
function formatHunks(hunks: StructuredPatchHunk[], size: { lines: number; width: number }, focus: number): string {
  const range = (start: number, length: number): string => `${length === 0 ? start - 1 : start},${length}`;
  const lines = hunks.flatMap((hunk) =>
    [`@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`].concat(hunk.lines),
  );
  const shown = lines.slice(0, size.lines).map((line) => line.charAt(0) + clip(line.slice(1), size.width, focus));
  return [...shown, ...(lines.length > size.lines ? [`(${lines.length - size.lines} more lines)`] : [])].join("\n");
}
