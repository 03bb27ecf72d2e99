// One mistake often fails many tests, or sets off many errors. One example of it is enough.
import { type Line, type Origin, shorten } from "./lines.ts";
import type { LogFormat } from "./log-formats.ts";
import { type Gap, runsOf, withGaps } from "./noise.ts";
import { headOf, isError, patternOf } from "./signals.ts";

/** A failure that is reported in fewer lines is little more than its place, which is needed to mend it. */
const LEAST_REPORT_LINES = 4;
const CAUSE_CHARS = 100;
const PLACE = /[\w./\\-]{1,200}\.\w+(:|", line )\d+/;
const TEST_FILE = /test|spec/i;
/** A message that quotes a value, unlike `assert False`, tells its cause whichever test meets it. */
const SPECIFIC = /['"\d]|(?<!Assertion)(Error|Exception): \S/;
const DIAGNOSTIC = /^(?:In file included from | +from )?((?:[A-Za-z]:)?[^\s:]+):(?:\d+[:,]| In | At )/;
const SYSTEM_HEADER = /^\/(usr|opt|Library|Applications|nix)\/(?!src\/)|[\\/]include[\\/]c\+\+[\\/]/;

interface Report {
  start: number;
  end: number;
  message: string;
  /** Equal for failures of one cause. */
  cause: string;
}

/** Of the failures that share a cause, the first stays and the others become a count. */
export function withoutRepeatedCauses(lines: Line[], formats: LogFormat[], origin: Origin): Line[] {
  const examples = new Map<string, Report>();
  const repeats: (Omit<Gap, "what"> & { example: Report; count: number })[] = [];
  for (const report of reportsIn(lines, formats)) {
    const example = examples.get(report.cause);
    const last = repeats.at(-1);
    if (!example) examples.set(report.cause, report);
    else if (last?.example === example && lines.slice(last.end, report.start).every(isFiller)) {
      Object.assign(last, { end: report.end, count: last.count + 1 });
    } else repeats.push({ ...report, example, count: 1 });
  }
  const gaps = repeats.map(({ start, end, example, count }): Gap => {
    const cause = shorten(example.message, CAUSE_CHARS);
    return {
      start,
      end,
      role: "failure",
      what: `${count} more ${count > 1 ? "failures" : "failure"} like the one above (${cause})`,
    };
  });
  return withGaps(lines, gaps, origin);
}

function isFiller({ role, text }: Line): boolean {
  return role === "routine" || text === "";
}

/** A report runs from a failure's heading to the next. The last has no sure end, so it stops at its last detail. */
function reportsIn(lines: Line[], formats: LogFormat[]): Report[] {
  const isBreak = ({ role, text }: Line): boolean =>
    role === "failure" || role === "totals" || role === "passed" || /^={3}/.test(text);
  const isInnermostLast = formats.some((format) => format.innermostLast);
  return runsOf(lines, (line) => !isBreak(line)).flatMap(({ start, end }): Report[] => {
    const heading = lines[start - 1];
    if (heading?.role !== "failure" || !formats.some(({ report }) => report?.test(headOf(heading.text)))) return [];
    const body = lines.slice(start, end);
    const details = body.filter(({ role }) => role === "detail").map(({ text }) => headOf(text));
    const places = details.flatMap((text) => PLACE.exec(text)?.[0] ?? []);
    const message = [...details, ...body.map(({ text }) => headOf(text))].find(isError) ?? details[0];
    if (message === undefined || body.length < LEAST_REPORT_LINES) return [];
    const place = isInnermostLast ? places.at(-1) : places[0];
    const isTold = SPECIFIC.test(message) && (place === undefined || TEST_FILE.test(place));
    const cause = isTold ? message : `${patternOf(message)} ${place ?? start}`;
    const sureEnd =
      lines[end]?.role === "failure" ? end : start + body.findLastIndex(({ role }) => role === "detail") + 1;
    return [{ start: start - 1, end: sureEnd, message: message.replace(/^E? +/, ""), cause }];
  });
}

/** A C++ mistake is reported from deep inside the standard library. Its place in the user's code and its first error stay. */
export function withoutLibraryNotes(lines: Line[], origin: Origin): Line[] {
  let inLibrary = false;
  let hasError = false;
  let userPlace = "";
  const isNote = ({ text }: Line): boolean => {
    const head = headOf(text);
    const [place, path] = DIAGNOSTIC.exec(head) ?? [];
    if (place === undefined || path === undefined) return (inLibrary &&= /^ +(\d+ )?\|/.test(head));
    inLibrary = SYSTEM_HEADER.test(path) || /^(In file included| +from )/.test(head);
    if (!inLibrary && place !== userPlace) [userPlace, hasError] = [place, false];
    if (!inLibrary || hasError || !isError(head)) return inLibrary;
    hasError = true;
    return false;
  };
  const gaps = runsOf(lines, isNote).map((run) => ({ ...run, what: "more from system headers" }));
  return withGaps(lines, gaps, origin);
}
