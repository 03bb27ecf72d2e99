import type { IncomingResult } from "./arrival.ts";
import { countBreaks, findFirstLineNumber, writeGapMarker, type OutputLine, type LineOrigin } from "./lines.ts";
import { isError, maskNumbers } from "./signals.ts";
import stripAnsi from "strip-ansi";

/** This many lines are kept at each end of a huge text, and about as many distinct patterns from its middle. */
const END_LINES = 20_000;
const CONTEXT_LINES = 3;

/** Signs of binary data. A single NUL is none, since commands such as `find -print0` separate names with it. */
const BINARY = ["\0\0", "\0\uFFFD", "\uFFFD\0"];
/** A line that CR redraws at least this often may be a progress bar. Other text may just use CR as its line ending. */
const LEAST_REDRAWS = 3;
/** A test runner's dot for each test that passed, and its dash for each that was skipped. */
const RUNNER_DOTS = /^·[·-]{400,}$/;

/** A text's lines. From the middle of a huge one, only lines of a new pattern and their surroundings are taken. */
export function splitResultLines(arrival: IncomingResult): OutputLine[] {
  const { text, source } = arrival;
  const first = findFirstLineNumber(source);
  const tailStart = first + countBreaks(text) - END_LINES;
  const lines: OutputLine[] = [];
  const patterns = new Set<string>();
  let takeUntil = first + END_LINES;
  let number = first;
  let previous = "";
  let skipped: OutputLine[] = [];
  for (const line of eachLine(text)) {
    if (tailStart > first + END_LINES && line !== previous && isNotable(line, patterns)) {
      takeUntil = Math.max(takeUntil, number + CONTEXT_LINES);
    }
    if (number <= takeUntil || number >= tailStart) {
      const gapStart = (lines.at(-1)?.number ?? first) + 1;
      const gapEnd = (skipped[0]?.number ?? gapStart) - 1;
      if (gapEnd >= gapStart)
        lines.push({ number: gapStart, through: gapEnd, text: writeGapMarker(arrival, gapStart, gapEnd) });
      lines.push(...skipped, { number, text: line });
      skipped = [];
    } else if (skipped.push({ number, text: line }) > CONTEXT_LINES) skipped.shift();
    previous = line;
    number++;
  }
  return lines;
}

function isNotable(line: string, patterns: Set<string>): boolean {
  const isFull = patterns.size >= END_LINES;
  if (isFull && (patterns.size >= END_LINES * 1.1 || !isError(line))) return false;
  return patterns.size < patterns.add(maskNumbers(line)).size;
}

function* eachLine(text: string): Generator<string> {
  for (let start = 0; start < text.length;) {
    const lineBreak = text.indexOf("\n", start);
    const end = lineBreak < 0 ? text.length : lineBreak;
    yield text.slice(start, text[end - 1] === "\r" ? end - 1 : end);
    start = end + 1;
  }
}

/** What a terminal would show: no colour codes, and only the last drawing of a progress line. Binary data is named. */
export function renderLikeTerminal({ number, text }: OutputLine, origin: LineOrigin): OutputLine {
  const marker = (what: string): string => writeGapMarker(origin, number, number, what);
  if (BINARY.some((sign) => text.includes(sign))) return { number, text: marker("binary data") };
  const plain = text.includes("\x1b") ? stripAnsi(text.replaceAll("\x1b[G", "\r").replaceAll("\x1b[1G", "\r")) : text;
  if (RUNNER_DOTS.test(plain)) return { number, text: marker("progress") };
  if (!plain.includes("\r")) return { number, text: plain };
  const drawings = plain.split("\r").filter((drawing) => drawing.trim() !== "");
  const progress = drawings.filter((drawing) => /\d ?%|\d\/\d|[⠀-⣿█]|[=#]{3}/.test(drawing));
  const isProgress = progress.length >= Math.max(LEAST_REDRAWS, drawings.length / 2);
  return { number, text: isProgress ? `${marker("progress")} ${drawings.at(-1)}` : drawings.join("\r") };
}
