// Removes noise from output: progress lines and repeats.
import { NEW_OUTPUT_HEADING } from "../../conversation/content.ts";
import { writeGapMarker, type OutputLine, type LineOrigin } from "./lines.ts";
import { takeLineStart, isError, TROUBLE } from "./signals.ts";

/** A shorter stretch of noise is kept, since it costs little more than its marker would. */
const LEAST_GAP = { lines: 2, chars: 160 };
const LEAST_REPEATS = 4;
const LEAST_BLOCK_LINES = 5;
const VERDICT_LINES = 2;
const LEAST_PROGRESS = 8;
/** The progress lines of package managers, git and Docker, and progress bars. */
const PROGRESS =
  /^\s*(Download(ing|ed)|Collecting|Using cached|Requirement already satisfied:|Preparing to unpack|Selecting previously|Get:\d+|go: downloading|(remote: )?(Receiving|Resolving|Counting|Compressing) (objects|deltas):|Progress:) |^(Unpacking|Setting up) .*\) \.\.\.$|^[\da-f]{12}: (Pull|Download|Waiting|Verifying|Extracting)|\d%\|[^|]*\| +[\d.]+\w?\/\d|\d%\s*\[[=#> .-]{8}|\[[=#]+>? *\] +\d/;
const DOTS = /^[.·][.·sx]{19,}( +\[ *\d+%\])?$/;

/** Lines to leave out, from index `start` up to but not including `end`. `what` describes them in the marker. */
export interface LineGap {
  start: number;
  end: number;
  what: string;
  /** A marker with a role is spared by later cuts, as a line with that role would be. */
  role?: OutputLine["role"];
}

/** Puts a marker in the place of each gap that is worth one. The gaps are in order and do not overlap. */
export function replaceGaps(lines: OutputLine[], gaps: LineGap[], origin: LineOrigin): OutputLine[] {
  const pieces: OutputLine[][] = [];
  let copied = 0;
  for (const { start, end, what, role } of gaps) {
    const omitted = lines.slice(start, end);
    const [first, last] = [omitted[0], omitted.at(-1)];
    const chars = omitted.reduce((sum, { text }) => sum + text.length + 1, 0);
    if (!first || !last || omitted.length < LEAST_GAP.lines || chars < LEAST_GAP.chars) continue;
    const through = last.through ?? last.number;
    const text = writeGapMarker(origin, first.number, through, what);
    pieces.push(lines.slice(copied, start), [
      { number: first.number, through, text, role, passes: countPasses(omitted) },
    ]);
    copied = end;
  }
  return [...pieces.flat(), ...lines.slice(copied)];
}

export function countPasses(lines: readonly OutputLine[]): number {
  return lines.reduce((sum, { passes = 0 }) => sum + passes, 0);
}

/** The longest stretches of lines that pass the test. */
export function findRuns(
  lines: OutputLine[],
  test: (line: OutputLine, index: number) => boolean,
): Omit<LineGap, "what">[] {
  const runs: Omit<LineGap, "what">[] = [];
  for (const [index, line] of lines.entries()) {
    if (!test(line, index)) continue;
    const last = runs.at(-1);
    if (last?.end === index) last.end += 1;
    else runs.push({ start: index, end: index + 1 });
  }
  return runs;
}

export function withoutNoise(lines: OutputLine[], origin: LineOrigin): OutputLine[] {
  const steps = [withoutDots, withoutRepeatedLines, withoutRepeatedBlocks, withoutProgress];
  return steps.reduce((rest, step) => step(rest, origin), lines);
}

/** A test runner's dots are never fetched again, so they go from the shortest output too. */
export function withoutDots(lines: OutputLine[], origin: LineOrigin): OutputLine[] {
  const gaps = findRuns(lines, ({ text }) => DOTS.test(text)).filter(({ start, end }) => end - start >= LEAST_REPEATS);
  return replaceGaps(
    lines,
    gaps.map((run) => ({ ...run, what: "progress" })),
    origin,
  );
}

/**
 * For a command that also ran on the old code. Keeps the differences between the two runs, and of the new output only
 * the last lines, which have the verdict.
 */
export function withoutUnchanged(lines: OutputLine[], origin: LineOrigin): OutputLine[] {
  const start = lines.findIndex(({ text }) => text === NEW_OUTPUT_HEADING) + 1;
  const end = lines.length - VERDICT_LINES;
  const rest = lines.slice(start, end);
  if (start === 0) return lines;
  const errors = rest.filter(({ text }) => isError(text)).length;
  return replaceGaps(
    lines,
    [{ start, end, what: `${rest.length} lines${errors > 0 ? `, ${errors} with errors` : ""}` }],
    origin,
  );
}

function withoutRepeatedLines(lines: OutputLine[], origin: LineOrigin): OutputLine[] {
  const gaps = findRuns(lines, ({ text }, index) => text === lines[index - 1]?.text)
    .filter(({ start, end }) => end - start >= LEAST_REPEATS)
    .map((run) => ({ ...run, what: `the same line ${run.end - run.start} more times` }));
  return replaceGaps(lines, gaps, origin);
}

/** Removes a block that was printed before, such as a traceback that each worker repeats. */
function withoutRepeatedBlocks(lines: OutputLine[], origin: LineOrigin): OutputLine[] {
  const firstStarts = new Map<string, number>();
  const gaps: LineGap[] = [];
  for (let start = 0; start + LEAST_BLOCK_LINES <= lines.length; start++) {
    const opening = lines.slice(start, start + LEAST_BLOCK_LINES).map(({ text }) => takeLineStart(text));
    const earlier = firstStarts.get(opening.join("\n")) ?? start;
    firstStarts.set(opening.join("\n"), earlier);
    let length = 0;
    while (earlier + length < start && lines[start + length]?.text === lines[earlier + length]?.text) length++;
    const block = lines.slice(start, start + length);
    // The error itself stays, so that a reader sees which one came again.
    const lastError = length < LEAST_BLOCK_LINES ? -1 : block.findLastIndex(({ text }) => isError(text));
    if (lastError < 0) {
      // Comparing the rest of this block again from each of its lines would take quadratic time.
      start += Math.max(0, length - LEAST_BLOCK_LINES);
      continue;
    }
    gaps.push({ start, end: start + lastError, what: "as above" });
    start += length - 1;
  }
  return replaceGaps(lines, gaps, origin);
}

/** The last line of each stretch stays, since it says how far the work came. */
function withoutProgress(lines: OutputLine[], origin: LineOrigin): OutputLine[] {
  const gaps = findRuns(lines, ({ text }) => PROGRESS.test(takeLineStart(text)) && !TROUBLE.test(takeLineStart(text)))
    .filter(({ start, end }) => end - start >= LEAST_PROGRESS)
    .map(({ start, end }) => ({ start, end: end - 1, what: "progress" }));
  return replaceGaps(lines, gaps, origin);
}
