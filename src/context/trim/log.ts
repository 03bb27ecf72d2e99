import { withoutLibraryNotes, withoutRepeatedCauses } from "./causes.ts";
import { type Line, type Origin, ROLES } from "./lines.ts";
import { LIBRARY_FRAME, LOG_FORMATS, type LogFormat } from "./log-formats.ts";
import { passesIn, runsOf, withGaps } from "./noise.ts";
import { headOf } from "./signals.ts";

const PROGRESS_LINES = 5;
/** In a longer log, the source that is quoted around a failure counts as routine too. */
const LONG_LOG_LINES = 1000;
const QUOTED_SOURCE = /^ +\d+ ?\|(?: |$)|^ +\| +\^/;

/** A test or build log less its passes, routine and repeated failures; undefined for output of no known format. */
export function readLog(lines: Line[], origin: Origin): Line[] | undefined {
  const heads = lines.map(({ text }) => headOf(text));
  const formats = LOG_FORMATS.filter(({ signature }) => heads.some((head) => signature.test(head)));
  if (formats.length === 0) return undefined;
  const read = lines.map((line): Line => {
    const head = headOf(line.text);
    const role = lines.length > LONG_LOG_LINES && QUOTED_SOURCE.test(head) ? "routine" : roleOf(head, formats);
    return { ...line, role, passes: Number(role === "passed" && !/^\S* ?[.s]+ +\[/.test(line.text)) };
  });
  return withoutRoutine(withoutLibraryNotes(withoutRepeatedCauses(read, formats, origin), origin), origin);
}

function withoutRoutine(lines: Line[], origin: Origin): Line[] {
  // Until a run has a result, where it started and how far it has come are the news.
  const hasResult = lines.some(({ role }) => role === "totals" || role === "failure");
  const isNews = (index: number): boolean =>
    !hasResult && (index < PROGRESS_LINES || index >= lines.length - PROGRESS_LINES);
  const isRoutine = ({ role }: Line): boolean => role === "passed" || role === "routine";
  const gaps = runsOf(lines, (line, index) => !isNews(index) && (isRoutine(line) || line.text === "")).map((run) => {
    const gone = lines.slice(run.start, run.end);
    const passed = gone.some(({ role }) => role === "passed") && `${passesIn(gone) || "tests"} that passed`;
    return { ...run, what: passed || "routine" };
  });
  return withGaps(lines, gaps, origin);
}

function roleOf(head: string, formats: LogFormat[]): Line["role"] {
  if (LIBRARY_FRAME.test(head)) return "routine";
  return ROLES.find((role) => formats.some((format) => format[role]?.test(head)));
}
