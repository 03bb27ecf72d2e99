// What may be left out of any output, however short, because it is recognisably not the answer.
import { gapMarker, type Line, type Origin } from "./lines.ts";
import { headOf, TROUBLE } from "./signals.ts";

/** A shorter stretch costs little more than its marker, and reads better. */
const LEAST_GAP = { lines: 2, chars: 160 };
const LEAST_REPEATS = 4;
const LEAST_PROGRESS = 8;
const PROGRESS =
  /^\s*(Download(ing|ed)|Collecting|Using cached|Requirement already satisfied:|Preparing to unpack|Selecting previously|Get:\d+|go: downloading|(remote: )?(Receiving|Resolving|Counting|Compressing) (objects|deltas):|Progress:) |^(Unpacking|Setting up) .*\) \.\.\.$|^[\da-f]{12}: (Pull|Download|Waiting|Verifying|Extracting)|\d%\|[^|]*\| +[\d.]+\w?\/\d|\d%\s*\[[=#> .-]{8}|\[[=#]+>? *\] +\d/;

/** Some neighbouring lines, by their indexes, and what they were. */
export interface Gap {
  start: number;
  end: number;
  what: string;
  /** For a marker that tells something which a further cut should spare. */
  role?: Line["role"];
}

/** Puts a marker in the place of each gap that is worth one. The gaps are in order and do not overlap. */
export function withGaps(lines: Line[], gaps: Gap[], origin: Origin): Line[] {
  const pieces: Line[][] = [];
  let copied = 0;
  for (const { start, end, what, role } of gaps) {
    const gone = lines.slice(start, end);
    const [first, last] = [gone[0], gone.at(-1)];
    const chars = gone.reduce((sum, { text }) => sum + text.length + 1, 0);
    if (!first || !last || gone.length < LEAST_GAP.lines || chars < LEAST_GAP.chars) continue;
    const through = last.through ?? last.number;
    const text = gapMarker(origin, first.number, through, what);
    pieces.push(lines.slice(copied, start), [{ number: first.number, through, text, role, passes: passesIn(gone) }]);
    copied = end;
  }
  return [...pieces.flat(), ...lines.slice(copied)];
}

export function passesIn(lines: readonly Line[]): number {
  return lines.reduce((sum, { passes = 0 }) => sum + passes, 0);
}

/** The longest stretches of lines that pass the test. */
export function runsOf(lines: Line[], test: (line: Line, index: number) => boolean): Omit<Gap, "what">[] {
  const runs: Omit<Gap, "what">[] = [];
  for (const [index, line] of lines.entries()) {
    if (!test(line, index)) continue;
    const last = runs.at(-1);
    if (last?.end === index) last.end += 1;
    else runs.push({ start: index, end: index + 1 });
  }
  return runs;
}

export function withoutRepeatedLines(lines: Line[], origin: Origin): Line[] {
  const gaps = runsOf(lines, ({ text }, index) => text === lines[index - 1]?.text)
    .filter(({ start, end }) => end - start >= LEAST_REPEATS)
    .map((run) => ({ ...run, what: `the same line ${run.end - run.start} more times` }));
  return withGaps(lines, gaps, origin);
}

/** The last line of each stretch stays, since it says how far the work came. */
export function withoutProgress(lines: Line[], origin: Origin): Line[] {
  const gaps = runsOf(lines, ({ text }) => PROGRESS.test(headOf(text)) && !TROUBLE.test(headOf(text)))
    .filter(({ start, end }) => end - start >= LEAST_PROGRESS)
    .map(({ start, end }) => ({ start, end: end - 1, what: "progress" }));
  return withGaps(lines, gaps, origin);
}
