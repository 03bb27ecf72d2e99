import { withoutLibraryNotes, withoutRepeatedCauses } from "./causes.ts";
import { type OutputLine, type LineOrigin, ROLES } from "./lines.ts";
import { LIBRARY_FRAME, LOG_FORMATS, type ProgramLogFormat } from "./log-formats.ts";
import { countPasses, findRuns, replaceGaps } from "./noise.ts";
import { takeLineStart } from "./signals.ts";

const PROGRESS_LINES = 5;
/** In a longer log, the source that is quoted around a failure counts as routine too. */
const LONG_LOG_LINES = 1000;
const QUOTED_SOURCE = /^ +\d+ ?\|(?: |$)|^ +\| +\^/;

/** Removes passed tests, routine lines and repeated failures from a log. Returns undefined if its format is unknown. */
export function condenseLog(lines: OutputLine[], origin: LineOrigin): OutputLine[] | undefined {
  const heads = lines.map(({ text }) => takeLineStart(text));
  const formats = LOG_FORMATS.filter(({ signature }) => heads.some((head) => signature.test(head)));
  if (formats.length === 0) return undefined;
  const read = lines.map((line): OutputLine => {
    const head = takeLineStart(line.text);
    const role = lines.length > LONG_LOG_LINES && QUOTED_SOURCE.test(head) ? "routine" : classifyLine(head, formats);
    return { ...line, role, passes: Number(role === "passed" && !/^\S* ?[.s]+ +\[/.test(line.text)) };
  });
  return withoutRoutine(withoutLibraryNotes(withoutRepeatedCauses(read, formats, origin), origin), origin);
}

function withoutRoutine(lines: OutputLine[], origin: LineOrigin): OutputLine[] {
  // Until a run has a result, its first and last lines are kept, since they show how far it has come.
  const hasResult = lines.some(({ role }) => role === "totals" || role === "failure");
  const showsProgress = (index: number): boolean =>
    !hasResult && (index < PROGRESS_LINES || index >= lines.length - PROGRESS_LINES);
  const isRoutine = ({ role }: OutputLine): boolean => role === "passed" || role === "routine";
  const gaps = findRuns(lines, (line, index) => !showsProgress(index) && (isRoutine(line) || line.text === "")).map(
    (run) => {
      const omitted = lines.slice(run.start, run.end);
      const passed = omitted.some(({ role }) => role === "passed") && `${countPasses(omitted) || "tests"} that passed`;
      return { ...run, what: passed || "routine" };
    },
  );
  return replaceGaps(lines, gaps, origin);
}

function classifyLine(head: string, formats: ProgramLogFormat[]): OutputLine["role"] {
  if (LIBRARY_FRAME.test(head)) return "routine";
  return ROLES.find((role) => formats.some((format) => format[role]?.test(head)));
}
