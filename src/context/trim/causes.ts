// One mistake often fails many tests, or sets off many errors. One example of it is enough.
import { type OutputLine, type LineOrigin, shorten } from "./lines.ts";
import type { ProgramLogFormat } from "./log-formats.ts";
import { type LineGap, findRuns, replaceGaps } from "./noise.ts";
import { takeLineStart, isError, maskNumbers } from "./signals.ts";

/** A shorter report is always kept, since it says little more than where the failure is. */
const LEAST_REPORT_LINES = 4;
const CAUSE_CHARS = 100;
const LOCATION = /[\w./\\-]{1,200}\.\w+(:|", line )\d+/;
const TEST_FILE = /test|spec/i;
/** Matches a message that identifies its cause in any test, such as `KeyError: 'id'`, unlike `assert False`. */
const SPECIFIC = /['"\d]|(?<!Assertion)(Error|Exception): \S/;
const DIAGNOSTIC = /^(?:In file included from | +from )?((?:[A-Za-z]:)?[^\s:]+):(?:\d+[:,]| In | At )/;
const SYSTEM_HEADER = /^\/(usr|opt|Library|Applications|nix)\/(?!src\/)|[\\/]include[\\/]c\+\+[\\/]/;

interface FailureReport {
  start: number;
  end: number;
  message: string;
  /** Failures with the same cause have the same key here. */
  cause: string;
}

/** Of the failures that share a cause, the first stays and the others become a count. */
export function withoutRepeatedCauses(
  lines: OutputLine[],
  formats: ProgramLogFormat[],
  origin: LineOrigin,
): OutputLine[] {
  const examples = new Map<string, FailureReport>();
  const repeats: (Omit<LineGap, "what"> & { example: FailureReport; count: number })[] = [];
  for (const report of findReports(lines, formats)) {
    const example = examples.get(report.cause);
    const last = repeats.at(-1);
    if (!example) examples.set(report.cause, report);
    else if (last?.example === example && lines.slice(last.end, report.start).every(isFiller)) {
      Object.assign(last, { end: report.end, count: last.count + 1 });
    } else repeats.push({ ...report, example, count: 1 });
  }
  const gaps = repeats.map(({ start, end, example, count }): LineGap => {
    const cause = shorten(example.message, CAUSE_CHARS);
    return {
      start,
      end,
      role: "failure",
      what: `${count} more ${count > 1 ? "failures" : "failure"} like the one above (${cause})`,
    };
  });
  return replaceGaps(lines, gaps, origin);
}

function isFiller({ role, text }: OutputLine): boolean {
  return role === "routine" || text === "";
}

/** A report runs from a failure's heading to the next. The last has no sure end, so it stops at its last detail. */
function findReports(lines: OutputLine[], formats: ProgramLogFormat[]): FailureReport[] {
  const isBreak = ({ role, text }: OutputLine): boolean =>
    role === "failure" || role === "totals" || role === "passed" || /^={3}/.test(text);
  const isInnermostLast = formats.some((format) => format.innermostLast);
  return findRuns(lines, (line) => !isBreak(line)).flatMap(({ start, end }): FailureReport[] => {
    const heading = lines[start - 1];
    if (heading?.role !== "failure" || !formats.some(({ report }) => report?.test(takeLineStart(heading.text))))
      return [];
    const body = lines.slice(start, end);
    const details = body.filter(({ role }) => role === "detail").map(({ text }) => takeLineStart(text));
    const places = details.flatMap((text) => LOCATION.exec(text)?.[0] ?? []);
    const message = [...details, ...body.map(({ text }) => takeLineStart(text))].find(isError) ?? details[0];
    if (message === undefined || body.length < LEAST_REPORT_LINES) return [];
    const place = isInnermostLast ? places.at(-1) : places[0];
    const isCauseInMessage = SPECIFIC.test(message) && (place === undefined || TEST_FILE.test(place));
    const cause = isCauseInMessage ? message : `${maskNumbers(message)} ${place ?? start}`;
    const sureEnd =
      lines[end]?.role === "failure" ? end : start + body.findLastIndex(({ role }) => role === "detail") + 1;
    return [{ start: start - 1, end: sureEnd, message: message.replace(/^E? +/, ""), cause }];
  });
}

/**
 * A C++ compiler reports one mistake with many lines from system headers. This keeps the location in the user's code
 * and the first error, and drops the rest.
 */
export function withoutLibraryNotes(lines: OutputLine[], origin: LineOrigin): OutputLine[] {
  let inLibrary = false;
  let hasError = false;
  let userPlace = "";
  const isNote = ({ text }: OutputLine): boolean => {
    const head = takeLineStart(text);
    const [place, path] = DIAGNOSTIC.exec(head) ?? [];
    if (place === undefined || path === undefined) return (inLibrary &&= /^ +(\d+ )?\|/.test(head));
    inLibrary = SYSTEM_HEADER.test(path) || /^(In file included| +from )/.test(head);
    if (!inLibrary && place !== userPlace) [userPlace, hasError] = [place, false];
    if (!inLibrary || hasError || !isError(head)) return inLibrary;
    hasError = true;
    return false;
  };
  const gaps = findRuns(lines, isNote).map((run) => ({ ...run, what: "more from system headers" }));
  return replaceGaps(lines, gaps, origin);
}
