import type { EventId } from "../../conversation/measures.ts";
import { cutMarker } from "../marker.ts";
import { type Line, span } from "./lines.ts";
import { LIBRARY_FRAME, LOG_FORMATS, type LogFormat } from "./log-formats.ts";
import { headOf } from "./signals.ts";

/** In the order in which they are tried. */
const ROLES = ["totals", "passed", "failure", "routine", "detail"] as const;
type Role = (typeof ROLES)[number];
const PROGRESS_LINES = 20;

export interface LogLine extends Line {
  role?: Role;
}

/** The lines of a test or build log, less its passes and routine; undefined for output of no known format. */
export function readLog(lines: Line[], id: EventId): LogLine[] | undefined {
  const heads = lines.map(({ text }) => headOf(text));
  const formats = LOG_FORMATS.filter(({ signature }) => heads.some((head) => signature.test(head)));
  if (formats.length === 0) return undefined;
  const read = lines.map((line): LogLine => ({ ...line, role: roleOf(headOf(line.text), formats) }));
  // Until a run has a result, its latest progress is the news.
  const hasResult = read.some(({ role }) => role === "totals" || role === "failure");
  const progress = new Set(hasResult ? [] : read.slice(-PROGRESS_LINES));
  const isLeftOut = (line: LogLine): boolean =>
    (line.role === "passed" || line.role === "routine") && !progress.has(line);
  const [first, last] = [read.find(isLeftOut), read.findLast(isLeftOut)];
  if (!first || !last) return read;
  const passed = read.filter((line) => line.role === "passed" && isLeftOut(line)).length;
  const what = `${passed > 0 ? `${passed} passing and other ` : ""}routine lines, within ${span(first.number, last.number)}`;
  const marker: LogLine = { number: lines.at(-1)?.number ?? last.number, text: cutMarker(what, id), role: "totals" };
  const kept = read.filter((line) => !isLeftOut(line));
  return [...kept.filter(({ text }, index) => text.trim() !== "" || kept[index - 1]?.text.trim()), marker];
}

function roleOf(head: string, formats: LogFormat[]): Role | undefined {
  if (LIBRARY_FRAME.test(head)) return "routine";
  return ROLES.find((role) => formats.some((format) => format[role]?.test(head)));
}
