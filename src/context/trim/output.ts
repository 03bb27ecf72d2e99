import { STDERR_HEADING } from "../../conversation/content.ts";
import type { EventId } from "../../conversation/measures.ts";
import { Excerpt, fitsIn, range } from "./excerpt.ts";
import { joinLines } from "./lines.ts";
import type { LogLine } from "./log.ts";
import { earlierUses, headOf, isError, patternOf, templateCounts, TROUBLE } from "./signals.ts";

export interface OutputBudget {
  /** For everything. */
  tokens: number;
  /** What errors, failures and their surroundings may raise that to. */
  withErrors: number;
}

/** Always shown at each end, and shown even if they repeat. */
const END_LINES = { always: 3, repeats: 8 };
/** Lines of one pattern beyond these are repeats. An error line may come more often. */
const SHOWN_ALIKE = { plain: 2, errors: 5 };
const RARE = { uses: 2, shareOfLines: 0.1 };
const REPETITIVE = { lines: 30, share: 0.8 };
/** Before and after an error line, nearest first. */
const SURROUNDINGS = [1, -1, 2, -2, 3, 4, 5, 6, 7, 8, 9, 10];
const NEAR = 4;
const SHORTEST_CLIP_TOKENS = 100;

/** Keeps what a reader of any output looks for: its ends, errors with their surroundings, and what stands out. */
export function trimOutput(all: LogLine[], id: EventId, budget: OutputBudget): string {
  const lines = all.filter(({ text }) => text.trim() !== "");
  const patterns = lines.map(({ text }) => patternOf(text));
  const alike = earlierUses(patterns);
  const isRepeat = (index: number): boolean => (alike[index] ?? 0) >= SHOWN_ALIKE.plain;
  const indexes = range(0, lines.length);
  const isRepetitive =
    lines.length >= REPETITIVE.lines && indexes.filter(isRepeat).length >= lines.length * REPETITIVE.share;
  if (!isRepetitive && fitsIn(joinLines(all), budget.tokens)) return joinLines(all);

  const where = (test: (line: LogLine) => boolean): number[] => indexes.filter((at) => lines[at] && test(lines[at]));
  const copies = earlierUses(lines.map(({ text }) => headOf(text).trim()));
  const isNew = (index: number): boolean => copies[index] === 0 && (alike[index] ?? 0) < SHOWN_ALIKE.errors;
  const failures = where(({ role }) => role === "failure").filter((index) => copies[index] === 0);
  const errors = fromBothEnds(where(({ text, role }) => role !== "totals" && isError(text)).filter(isNew));
  const anchors = [...failures, ...errors];
  const around = (steps: number[]): number[] => steps.flatMap((step) => anchors.map((index) => index + step));
  const stdoutEnd = lines.findLastIndex(({ text }) => text === STDERR_HEADING);
  const ends = (count: number): number[] =>
    range(0, count).flatMap((step) => [step, lines.length - 1 - step, ...(stdoutEnd < 0 ? [] : [stdoutEnd - step])]);

  const longLines = where(({ text }) => text.length > 4 * SHORTEST_CLIP_TOKENS).length;
  const excerpt = new Excerpt(
    lines,
    id,
    Math.max(SHORTEST_CLIP_TOKENS, (0.7 * budget.tokens) / Math.max(1, longLines)),
  );
  excerpt.add([0], budget.tokens);
  excerpt.add(where(({ role }) => role === "totals").reverse(), budget.tokens / 2);
  excerpt.add(ends(END_LINES.always), budget.tokens * 0.85);
  const rare = rareLines(lines, patterns);
  // Many errors must leave room for the first ones' details, and for a rare line.
  excerpt.add([...failures, ...errors], Math.max(excerpt.tokens + budget.tokens / 4, budget.withErrors * 0.7));
  excerpt.add(detailsOf(lines, failures), budget.withErrors * 0.85);
  excerpt.add(rare, Math.min(budget.withErrors, Math.max(budget.tokens, excerpt.tokens + budget.tokens / 4)));
  excerpt.add(around(SURROUNDINGS.slice(0, NEAR)), budget.withErrors);
  excerpt.add(
    around(SURROUNDINGS.slice(NEAR)).filter((index) => !isRepeat(index)),
    budget.withErrors,
  );
  excerpt.add(ends(END_LINES.repeats), budget.tokens);
  excerpt.add(where(({ text }) => TROUBLE.test(headOf(text))).filter(isNew), budget.tokens * 0.6);
  excerpt.add(
    fromBothEnds(indexes).filter((index) => !isRepetitive || !isRepeat(index)),
    budget.tokens,
    3,
  );
  return excerpt.toString();
}

/** The first lines that give each failure's assertion and place. */
function detailsOf(lines: LogLine[], failures: number[]): number[] {
  const isDetail = (index: number): boolean => lines[index]?.role === "detail";
  return failures.flatMap((failure, order) => {
    const after = range(failure + 1, Math.min(failures[order + 1] ?? lines.length, failure + 200));
    return after.filter(isDetail).slice(0, NEAR);
  });
}

/** Lines that differ from the many in their words, then those that differ only in a number that others share. */
function rareLines(lines: LogLine[], patterns: string[]): number[] {
  return [patterns, lines.map(({ text }) => headOf(text))].flatMap((texts) => {
    const counts = templateCounts(texts);
    const rare = range(0, lines.length).filter((index) => (counts[index] ?? 0) <= RARE.uses);
    return rare.length <= lines.length * RARE.shareOfLines
      ? rare.sort((a, b) => (counts[a] ?? 0) - (counts[b] ?? 0))
      : [];
  });
}

function fromBothEnds(indexes: number[]): number[] {
  return indexes.map((_, step) => indexes[step % 2 === 0 ? step / 2 : indexes.length - (step + 1) / 2] ?? 0);
}
